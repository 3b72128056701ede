#include <stdint.h>

// Transposes a row-major matrix, in blocks of tall x wide.
void transpose(float *out, const float *in, int64_t rows, int64_t columns, int64_t tall, int64_t wide) {
    for (int64_t top = 0; top < rows; top += tall)
        for (int64_t left = 0; left < columns; left += wide)
            for (int64_t i = top; i < top + tall && i < rows; i++)
                for (int64_t j = left; j < left + wide && j < columns; j++)
                    out[j * rows + i] = in[i * columns + j];
}
