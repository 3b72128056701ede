// A vertical box blur. A work-item makes `rows` rows of `columns` pixels. With `sliding` it
// moves each window on by one row, and does not sum it again.

__kernel void blur(__global float *restrict out, __global const float *restrict in, int width) {
    const int left = get_global_id(0) * columns, top = get_global_id(1) * rows;
    float sum[columns];
    for (int y = top; y < top + rows; y++) {
        if (sliding && y > top) {
            for (int c = 0; c < columns; c++)
                sum[c] += in[(y + WINDOW - 1) * width + left + c] - in[(y - 1) * width + left + c];
        } else {
            for (int c = 0; c < columns; c++)
                sum[c] = 0;
            for (int w = 0; w < WINDOW; w++)
                for (int c = 0; c < columns; c++)
                    sum[c] += in[(y + w) * width + left + c];
        }
        for (int c = 0; c < columns; c++)
            out[y * width + left + c] = sum[c] / WINDOW;
    }
}
