// Sums an array. Each work-group leaves one partial sum, for the caller to add up.

#include "vector.h"

__kernel void sum(__global float *restrict partial, __global const float *restrict input, int n) {
    const int item = get_global_id(0), items = get_global_size(0), vectors = n / vector_width;

#if contiguous
    // Each work-item has a stretch to itself, as suits a CPU's prefetcher.
    const int share = (vectors + items - 1) / items;
    const int first = item * share, end = min(first + share, vectors), step = 1;
#else
    // Neighbouring work-items read neighbouring addresses, as suits a GPU.
    const int first = item, end = vectors, step = items;
#endif
    floatv sums = 0;
    for (int i = first; i < end; i += step)
        sums += load_vector(&input[i * vector_width]);

    float lanes[vector_width], total = 0;
    store_vector(sums, lanes);
    for (int i = 0; i < vector_width; i++)
        total += lanes[i];
    for (int i = vectors * vector_width + item; i < n; i += items)
        total += input[i];

    __local float totals[block_size_x];
    const int me = get_local_id(0);
    totals[me] = total;
    for (int distance = block_size_x / 2; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < distance)
            totals[me] += totals[me + distance];
    }
    if (me == 0)
        partial[get_group_id(0)] = totals[0];
}
