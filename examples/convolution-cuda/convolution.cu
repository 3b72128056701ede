// A 2D convolution with a square filter. The input has a border, so it is
// FILTER_SIZE - 1 wider and higher than the output.
//
// A block copies the input that it needs to shared memory. Each thread then computes
// tile_x columns of tile_y rows, and uses each pixel that it reads for all its rows.

constexpr int border = FILTER_SIZE - 1;
constexpr int piece_width = block_size_x * tile_x;
constexpr int piece_height = block_size_y * tile_y;

__constant__ float filter[FILTER_SIZE * FILTER_SIZE];

extern "C" __global__ void __launch_bounds__(block_size_x * block_size_y)
convolve(float *__restrict__ output, const float *__restrict__ input, int width, int height) {
    // Padding moves the rows that one warp reads onto different banks.
    __shared__ float patch[piece_height + border][piece_width + border + padding];
    const int left = blockIdx.x * piece_width, top = blockIdx.y * piece_height;

    for (int y = threadIdx.y; y < piece_height + border; y += block_size_y)
        for (int x = threadIdx.x; x < piece_width + border; x += block_size_x) {
            const bool inside = top + y < height + border && left + x < width + border;
            patch[y][x] = inside ? input[(top + y) * (width + border) + left + x] : 0.0f;
        }
    __syncthreads();

    // Unrolled whole, so that every filter weight is at a fixed address.
    const int first_row = threadIdx.y * tile_y;
    float sum[tile_y][tile_x] = {};
#pragma unroll
    for (int dy = 0; dy < FILTER_SIZE; dy++)
#pragma unroll
        for (int dx = 0; dx < FILTER_SIZE; dx++)
#pragma unroll
            for (int i = 0; i < tile_y; i++)
#pragma unroll
                for (int j = 0; j < tile_x; j++)
                    sum[i][j] += patch[first_row + i + dy][threadIdx.x + j * block_size_x + dx] *
                                 filter[dy * FILTER_SIZE + dx];

#pragma unroll
    for (int i = 0; i < tile_y; i++)
#pragma unroll
        for (int j = 0; j < tile_x; j++) {
            const int y = top + first_row + i, x = left + threadIdx.x + j * block_size_x;
            if (y < height && x < width)
                output[y * width + x] = sum[i][j];
        }
}
