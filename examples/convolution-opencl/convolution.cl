// A 2D convolution with a square filter. The input has a border, so it is
// FILTER_SIZE - 1 wider and higher than the output, which the pieces must divide.
//
// Each work-item computes tile_y rows of one vector. With use_local, its work-group
// first copies the input that it needs to local memory.

#include "vector.h"

#define BORDER (FILTER_SIZE - 1)
#define PIECE_WIDTH (block_size_x * vector_width)
#define PIECE_HEIGHT (block_size_y * tile_y)

__kernel void convolve(__global float *restrict output, __global const float *restrict input,
                       __constant float *filter, int width) {
    const int left = get_group_id(0) * PIECE_WIDTH, top = get_group_id(1) * PIECE_HEIGHT;
    __global const float *piece = &input[top * (width + BORDER) + left];

#if use_local
    const int pitch = PIECE_WIDTH + BORDER;
    __local float patch[(PIECE_HEIGHT + BORDER) * (PIECE_WIDTH + BORDER)];
    for (int y = get_local_id(1); y < PIECE_HEIGHT + BORDER; y += block_size_y)
        for (int x = get_local_id(0); x < pitch; x += block_size_x)
            patch[y * pitch + x] = piece[y * (width + BORDER) + x];
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    const int pitch = width + BORDER;
    __global const float *patch = piece;
#endif

    const int x = get_local_id(0) * vector_width, y = get_local_id(1) * tile_y;
    floatv sum[tile_y] = {0};
    for (int dy = 0; dy < FILTER_SIZE; dy++)
#pragma unroll
        for (int dx = 0; dx < FILTER_SIZE; dx++)
#pragma unroll
            for (int i = 0; i < tile_y; i++)
                sum[i] += load_vector(&patch[(y + i + dy) * pitch + x + dx]) * filter[dy * FILTER_SIZE + dx];

#pragma unroll
    for (int i = 0; i < tile_y; i++)
        store_vector(sum[i], &output[(top + y + i) * width + left + x]);
}
