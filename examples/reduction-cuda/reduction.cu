// Sums an array. Each block leaves one partial sum, for the caller to add up.

constexpr unsigned warp_size = 32;

// Aligned so that a thread reads it with one instruction.
struct alignas(4 * vector_width) Packet {
    float values[vector_width];
};

// The first lane gets the sum over the warp.
__device__ float warp_sum(float value) {
#pragma unroll
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
        value += __shfl_down_sync(0xffffffff, value, distance);
    return value;
}

extern "C" __global__ void sum(float *__restrict__ partial, const float *__restrict__ input, int n) {
    constexpr int threads = blocks * block_size_x;
    const int thread = blockIdx.x * block_size_x + threadIdx.x;
    const Packet *packets = reinterpret_cast<const Packet *>(input);
    const int packet_count = n / vector_width;

    float total = 0.0f;
#pragma unroll loop_unroll_factor
    for (int i = thread; i < packet_count; i += threads) {
        const Packet packet = packets[i];
#pragma unroll
        for (int j = 0; j < vector_width; j++)
            total += packet.values[j];
    }
    if (thread < n % vector_width)
        total += input[packet_count * vector_width + thread];

    __shared__ float of_warp[block_size_x / warp_size];
    total = warp_sum(total);
    if (threadIdx.x % warp_size == 0)
        of_warp[threadIdx.x / warp_size] = total;
    __syncthreads();
    if (threadIdx.x < warp_size) {
        total = warp_sum(threadIdx.x < block_size_x / warp_size ? of_warp[threadIdx.x] : 0.0f);
        if (threadIdx.x == 0)
            partial[blockIdx.x] = total;
    }
}
