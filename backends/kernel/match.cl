// Tells whether two arrays agree, without moving them off the device. It is both
// CUDA and OpenCL. In doubt it says that they differ, and the host decides.

#ifdef __CUDACC__
#define KERNEL extern "C" __global__
#define DEVICE __device__
#define GLOBAL
#define FIRST (blockIdx.x * blockDim.x + threadIdx.x)
#define STRIDE (gridDim.x * blockDim.x)
#define as_float __uint_as_float
#define HAS_DOUBLE
typedef long long index_t;
#else
#define KERNEL __kernel
#define DEVICE
#define GLOBAL __global
#define FIRST get_global_id(0)
#define STRIDE get_global_size(0)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_DOUBLE
#endif
typedef long index_t;
#endif

enum { EXACT, FLOAT16, BFLOAT16, FLOAT32, FLOAT64 };

#define CLOSE(got, want) (isfinite(want) && fabs((got) - (want)) <= absolute + relative * fabs(want))

DEVICE int close_halves(unsigned a, unsigned b, int type, float absolute, float relative) {
    if (a == b) return 1;
    if (type == BFLOAT16) return CLOSE(as_float(a << 16), as_float(b << 16));
    if ((a & 0x7c00) == 0x7c00 || (b & 0x7c00) == 0x7c00) return 0;
    const unsigned exponent_shift = 0x77800000; // 2^112
    float x = as_float((a & 0x8000) << 16 | (a & 0x7fff) << 13) * as_float(exponent_shift);
    float y = as_float((b & 0x8000) << 16 | (b & 0x7fff) << 13) * as_float(exponent_shift);
    // A device that flushes subnormal numbers sees two zeros here.
    return x != y && CLOSE(x, y);
}

KERNEL void tunerd_match(GLOBAL const unsigned *got, GLOBAL const unsigned *want, GLOBAL int *verdict,
                         index_t words, int type, float absolute, float relative) {
    if (FIRST == 0) verdict[0] = 1;
    for (index_t i = FIRST; i < words; i += STRIDE) {
        unsigned a = got[i], b = want[i];
        if (a == b) continue;
        int close = 0;
        if (type == FLOAT32) close = CLOSE(as_float(a), as_float(b));
        if (type == FLOAT16 || type == BFLOAT16)
            close = close_halves(a & 0xffff, b & 0xffff, type, absolute, relative) &&
                    close_halves(a >> 16, b >> 16, type, absolute, relative);
#ifdef HAS_DOUBLE
        if (type == FLOAT64) close = CLOSE(((GLOBAL const double *)got)[i / 2], ((GLOBAL const double *)want)[i / 2]);
#endif
        if (!close) {
            verdict[1] = 1;
            return;
        }
    }
}
