// Transposes a matrix of any size, with the blocks that were tuned for the nearest one.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tuned.h"

void transpose(float *out, const float *in, int64_t rows, int64_t columns, int64_t tall, int64_t wide);

int main(int argc, char **argv) {
    const int64_t rows = argc > 2 ? atoi(argv[1]) : 0, columns = argc > 2 ? atoi(argv[2]) : 0;
    if (rows < 1 || columns < 1) {
        fprintf(stderr, "usage: %s ROWS COLUMNS [DEVICE]\n", argv[0]);
        return 2;
    }
    // "cpu" takes the fallback for all processors. A full label, as `tunerd devices`
    // prints it, takes that processor's own winner if there is one.
    const tuned_transpose_config *config = tuned_transpose(argc > 3 ? argv[3] : "cpu", rows, columns);

    const size_t count = (size_t)(rows * columns);
    float *in = calloc(count, sizeof *in), *out = calloc(count, sizeof *out);
    if (!in || !out) {
        perror("calloc");
        return 1;
    }
    for (size_t i = 0; i < count; i++)
        in[i] = (float)i;
    transpose(out, in, rows, columns, config->block_rows, config->block_columns);

    int wrong = 0;
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++)
            wrong |= out[j * rows + i] != in[i * columns + j];
    printf("block_rows=%" PRId64 " block_columns=%" PRId64 "\n", config->block_rows, config->block_columns);
    free(in);
    free(out);
    return wrong;
}
