// y = A * x for a sparse matrix in compressed rows (CSR).
//
// With one thread and one sum this is the textbook loop, in which each addition waits
// for the last. Several sums let the processor work on several entries at once.

static float row_times_x(const int *columns, const float *values, int length, const float *x) {
    float sums[accumulators] = {0};
    int i = 0;
    for (; i + accumulators <= length; i += accumulators)
        for (int j = 0; j < accumulators; j++)
            sums[j] += values[i + j] * x[columns[i + j]];

    float total = 0;
    for (; i < length; i++)
        total += values[i] * x[columns[i]];
    for (int j = 0; j < accumulators; j++)
        total += sums[j];
    return total;
}

void spmv(float *y, const int *row_starts, const int *columns, const float *values, const float *x, int rows) {
    // Rows differ in length, so threads take a few at a time.
#pragma omp parallel for num_threads(threads) schedule(dynamic, rows_at_once) if (threads > 1)
    for (int row = 0; row < rows; row++) {
        const int start = row_starts[row];
        y[row] = row_times_x(&columns[start], &values[start], row_starts[row + 1] - start, x);
    }
}
