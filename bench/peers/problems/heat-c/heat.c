// Eight steps of a five-point heat stencil. A strip of columns takes `depth` steps in one
// pass, as a wavefront, so that its rows are still in the cache for the next step.

#include <string.h>

#define STEPS 8

static void relax(float *restrict to, const float *restrict from, int n, int y, int left, int right) {
    const float *row = &from[(long)y * n];
    float *out = &to[(long)y * n];
#pragma GCC unroll 1
    for (; left + lanes <= right; left += lanes)
        for (int x = left; x < left + lanes; x++)
            out[x] = 0.2f * (row[x] + row[x - 1] + row[x + 1] + row[x - n] + row[x + n]);
    for (int x = left; x < right; x++)
        out[x] = 0.2f * (row[x] + row[x - 1] + row[x + 1] + row[x - n] + row[x + n]);
}

void heat(float *even, float *odd, const float *start, int n) {
    memcpy(even, start, sizeof(float) * n * n);
    memcpy(odd, start, sizeof(float) * n * n);
    float *grids[2] = {even, odd};
    for (int step = 0; step < STEPS; step += depth)
        for (int left = 1; left < n - 1 + depth; left += strip)
            for (int front = 1; front < n - 1 + depth; front++)
                for (int d = 0; d < depth; d++) {
                    const int y = front - d, from = left - d, to = left + strip - d;
                    if (y >= 1 && y < n - 1)
                        relax(grids[(step + d + 1) % 2], grids[(step + d) % 2], n, y, from < 1 ? 1 : from, to > n - 1 ? n - 1 : to);
                }
}
