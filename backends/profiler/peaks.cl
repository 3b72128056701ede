// The kernels that measure a device's peaks, in CUDA, OpenCL and C at once. The caller
// defines REAL, LANES, CHAINS and ITEMS.
#if defined(__OPENCL_VERSION__)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define KERNEL __kernel
#define GLOBAL __global
#define EACH(i) size_t i = get_global_id(0);
#define JOIN(a, b) a##b
#define VECTOR_OF(real, lanes) JOIN(real, lanes)
#if LANES == 1
typedef REAL vector;
#else
typedef VECTOR_OF(REAL, LANES) vector;
#endif
#elif defined(__CUDACC__)
#define KERNEL extern "C" __global__
#define GLOBAL
#define EACH(i) size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
typedef REAL vector;
#else
#define KERNEL
#define GLOBAL
#define EACH(i) _Pragma("omp parallel for") for (long i = 0; i < ITEMS; i++)
typedef REAL vector __attribute__((vector_size(LANES * sizeof(REAL))));
#endif

// Each item reads and writes one piece in place, so no cache fetches a line only to overwrite it.
KERNEL void tunerd_stream(GLOBAL float *data) {
  EACH(i) {
#if defined(__CUDACC__)
    float4 x = ((float4 *)data)[i];
    ((float4 *)data)[i] = make_float4(x.x + 1, x.y + 1, x.z + 1, x.w + 1);
#elif defined(__OPENCL_VERSION__) && LANES == 1
    ((GLOBAL float4 *)data)[i] += 1.0f;
#else
    ((GLOBAL vector *)data)[i] += (REAL)1;
#endif
  }
}

// Each item keeps CHAINS independent multiply-adds in flight, for data[0] rounds of four.
KERNEL void tunerd_multiply(GLOBAL float *data) {
  EACH(i) {
    const int rounds = (int)data[0];
    const REAL factor = 0.999f, term = 0.001f;
    vector x[CHAINS], sum = ((GLOBAL vector *)data)[16];
#pragma unroll
    for (int c = 0; c < CHAINS; c++) x[c] = sum + (REAL)(i + c);
    for (int round = 0; round < rounds; round++) {
#pragma unroll
      for (int c = 0; c < CHAINS; c++) x[c] = (((x[c] * factor + term) * factor + term) * factor + term) * factor + term;
    }
#pragma unroll
    for (int c = 0; c < CHAINS; c++) sum += x[c];
    ((GLOBAL vector *)data)[32 + i] = sum;
  }
}
