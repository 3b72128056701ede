// Y = A * X for a sparse matrix in compressed rows (CSR) and several vectors, as in a
// block solver. Each row of X and Y holds one element of each of the VECTORS.
//
// With one thread and one vector at once, this is the textbook product for each vector
// in turn. Taking several at once shares the work of fetching each entry.

void spmv(float *y, const int *row_starts, const int *columns, const float *values, const float *x, int rows) {
    // Rows differ in length, so threads take a few at a time.
#pragma omp parallel for num_threads(threads) schedule(dynamic, rows_at_once) if (threads > 1)
    for (int row = 0; row < rows; row++)
        for (int first = 0; first < VECTORS; first += vectors_at_once) {
            float sums[vectors_at_once] = {0};
            for (int i = row_starts[row]; i < row_starts[row + 1]; i++) {
                const float *from = &x[columns[i] * VECTORS + first];
#pragma omp simd
                for (int v = 0; v < vectors_at_once; v++)
                    sums[v] += values[i] * from[v];
            }
            for (int v = 0; v < vectors_at_once; v++)
                y[row * VECTORS + first + v] = sums[v];
        }
}
