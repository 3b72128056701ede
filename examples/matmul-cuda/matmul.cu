// C = A * B for row-major matrices of any size: A is m x k, and B is k x n.
//
// A block computes a piece of C, stepping along k through slabs of A and B that it
// holds in shared memory. Each thread keeps tile_y x tile_x sums in registers.

constexpr int threads = block_size_x * block_size_y;
constexpr int piece_rows = block_size_y * tile_y;
constexpr int piece_columns = block_size_x * tile_x;

// Copies the part of a matrix that starts at (top, left), with zeros past its edges.
template <int Rows, int Columns>
__device__ void load_slab(float (&slab)[Rows][Columns], const float *__restrict__ matrix,
                          int height, int width, int top, int left) {
    const int thread = threadIdx.y * block_size_x + threadIdx.x;
#pragma unroll
    for (int first = 0; first < Rows * Columns; first += threads) {
        const int y = (first + thread) / Columns, x = (first + thread) % Columns;
        if (y < Rows) {
            const bool inside = top + y < height && left + x < width;
            slab[y][x] = inside ? matrix[(top + y) * width + left + x] : 0.0f;
        }
    }
}

extern "C" __global__ void __launch_bounds__(threads)
matmul(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b,
       int m, int n, int k) {
    __shared__ float slab_a[piece_rows][tile_k];
    __shared__ float slab_b[tile_k][piece_columns];
    const int top = blockIdx.y * piece_rows, left = blockIdx.x * piece_columns;

    // A thread's elements lie a block apart, so that a warp reads neighbouring addresses.
    float sum[tile_y][tile_x] = {};
    for (int start = 0; start < k; start += tile_k) {
        load_slab(slab_a, a, m, k, top, start);
        load_slab(slab_b, b, k, n, start, left);
        __syncthreads();
#pragma unroll
        for (int p = 0; p < tile_k; p++)
#pragma unroll
            for (int i = 0; i < tile_y; i++)
#pragma unroll
                for (int j = 0; j < tile_x; j++)
                    sum[i][j] += slab_a[threadIdx.y + i * block_size_y][p] *
                                 slab_b[p][threadIdx.x + j * block_size_x];
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < tile_y; i++)
#pragma unroll
        for (int j = 0; j < tile_x; j++) {
            const int row = top + threadIdx.y + i * block_size_y;
            const int column = left + threadIdx.x + j * block_size_x;
            if (row < m && column < n)
                c[row * n + column] = sum[i][j];
        }
}
