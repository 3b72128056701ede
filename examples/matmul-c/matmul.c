// C = A * B for row-major matrices of any size: A is m x k, and B is k x n.
//
// With 1 x 1 tiles and no panels this is the textbook triple loop. A larger tile keeps
// its sums in vector registers, and a panel of B is small enough to stay in the cache.

static int min(int a, int b) { return a < b ? a : b; }

// Adds the product of `depth` columns of A and rows of B to one tile of C.
static inline __attribute__((always_inline)) void
add_tile(float *restrict c, const float *restrict a, const float *restrict b,
         int n, int k, int rows, int columns, int depth) {
    float sum[tile_m][tile_n] = {{0}};
    for (int p = 0; p < depth; p++)
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < columns; j++)
                sum[i][j] += a[i * k + p] * b[p * n + j];
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            c[i * n + j] += sum[i][j];
}

void matmul(float *c, const float *a, const float *b, int m, int n, int k) {
    for (int i = 0; i < m * n; i++)
        c[i] = 0;

    const int step = panel_k > 0 ? panel_k : k;
    for (int p = 0; p < k; p += step)
        for (int i = 0; i < m; i += tile_m)
            for (int j = 0; j < n; j += tile_n) {
                const int rows = min(tile_m, m - i), columns = min(tile_n, n - j), depth = min(step, k - p);
                // A whole tile has constant bounds, which lets the compiler unroll it.
                if (rows == tile_m && columns == tile_n)
                    add_tile(&c[i * n + j], &a[i * k + p], &b[p * n + j], n, k, tile_m, tile_n, depth);
                else
                    add_tile(&c[i * n + j], &a[i * k + p], &b[p * n + j], n, k, rows, columns, depth);
            }
}
