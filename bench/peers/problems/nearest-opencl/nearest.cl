// The squared distance from each point to the nearest centre, as in k-means. A work-item
// takes `points` points, side by side or a work-group apart, and `centres` centres at a time.

__kernel void nearest(__global float *out, __global const float *x, __global const float *centre, int n, int k) {
    const int stride = spread ? block_size_x : 1;
    const int first = get_group_id(0) * block_size_x * points + get_local_id(0) * (spread ? 1 : points);
    float least[points];
    for (int p = 0; p < points; p++)
        least[p] = INFINITY;
    for (int c = 0; c < k; c += centres) {
        float sum[centres][points] = {{0}};
        for (int d = 0; d < DIMENSIONS; d++)
#pragma unroll
            for (int j = 0; j < centres; j++)
#pragma unroll
                for (int p = 0; p < points; p++) {
                    const float gap = x[d * n + first + p * stride] - centre[(c + j) * DIMENSIONS + d];
                    sum[j][p] += gap * gap;
                }
        for (int j = 0; j < centres; j++)
            for (int p = 0; p < points; p++)
                least[p] = min(least[p], sum[j][p]);
    }
    for (int p = 0; p < points; p++)
        out[first + p * stride] = least[p];
}
