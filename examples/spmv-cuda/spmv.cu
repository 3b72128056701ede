// y = A * x for a sparse matrix in compressed rows (CSR).
//
// threads_per_row neighbouring threads share a row. With one, a warp reads 32 distant
// places at once. With 32, most threads of a short row have nothing to do.

// A streaming load is the first to leave the cache, which keeps room for x.
template <typename T>
__device__ T read_once(const T *address) {
    return streaming ? __ldcs(address) : *address;
}

extern "C" __global__ void spmv(float *__restrict__ y, const int *__restrict__ row_starts,
                                const int *__restrict__ columns, const float *__restrict__ values,
                                const float *__restrict__ x, int rows) {
    const int row = blockIdx.x * (block_size_x / threads_per_row) + threadIdx.x / threads_per_row;
    const int lane = threadIdx.x % threads_per_row;

    // Threads past the last row go on, since the whole warp must take part in a shuffle.
    float sum = 0.0f;
    if (row < rows) {
        const int end = row_starts[row + 1];
#pragma unroll loop_unroll_factor
        for (int i = row_starts[row] + lane; i < end; i += threads_per_row)
            sum += read_once(&values[i]) * x[read_once(&columns[i])];
    }
#pragma unroll
    for (int distance = threads_per_row / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, distance, threads_per_row);
    if (row < rows && lane == 0)
        y[row] = sum;
}
