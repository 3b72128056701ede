// C = A * B for row-major n x n matrices, where the pieces and tile_k divide n.
//
// A work-group computes a piece of C, stepping through slabs of A and B that it holds
// in local memory. Each work-item keeps tile_y rows of one vector in registers.

#include "vector.h"

#define PIECE_ROWS (block_size_y * tile_y)

__kernel void matmul(__global float *restrict c, __global const float *restrict a,
                     __global const float *restrict b, int n) {
    __local float slab_a[PIECE_ROWS][tile_k];
    __local floatv slab_b[tile_k][block_size_x];
    const int x = get_local_id(0), y = get_local_id(1);
    const int top = get_group_id(1) * PIECE_ROWS;
    const int column = get_global_id(0) * vector_width;

    floatv sum[tile_y] = {0};
    for (int start = 0; start < n; start += tile_k) {
        for (int i = y; i < PIECE_ROWS; i += block_size_y)
            for (int p = x; p < tile_k; p += block_size_x)
                slab_a[i][p] = a[(top + i) * n + start + p];
        for (int p = y; p < tile_k; p += block_size_y)
            slab_b[p][x] = load_vector(&b[(start + p) * n + column]);
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int p = 0; p < tile_k; p++)
#pragma unroll
            for (int i = 0; i < tile_y; i++)
                sum[i] += slab_a[y * tile_y + i][p] * slab_b[p][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int i = 0; i < tile_y; i++)
        store_vector(sum[i], &c[(top + y * tile_y + i) * n + column]);
}
