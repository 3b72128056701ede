// Kernels whose times are compared with another timer's. They share one signature.

// Bound by memory.
extern "C" __global__ void stream(float *out, const float *in, long long n) {
    const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i < n) out[i] = 2.0f * in[i] + 1.0f;
}

// Bound by arithmetic.
extern "C" __global__ void polynomial(float *out, const float *in, long long n) {
    const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i >= n) return;
    const float x = in[i];
    float y = 1.0f;
#pragma unroll 16
    for (int k = 0; k < 1024; k++) y = y * x + 0.5f;
    out[i] = y;
}

// Bound by the caches, so it shows whether L2 is flushed alike.
extern "C" __global__ void gather(float *out, const float *in, long long n) {
    const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i >= n) return;
    float sum = 0.0f;
    for (long long k = 1; k <= 4; k++) sum += in[(i * 4099 * k) & (n - 1)];
    out[i] = sum;
}

// Right within the tolerance but never bit for bit, so every element must be compared.
extern "C" __global__ void rounded(float *out, const float *in, long long n) {
    const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i] * (2.0f + 1e-7f * blockDim.x) + 1.0f;
}
