// Four small workloads that respond to different optimizations. All arithmetic is on
// integers, so every correct build prints the same.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { N = 160, GRID = 256, TEXT = 1200, KEYS = 1 << 16 };

static uint32_t state = 1;

static uint32_t draw(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

static uint32_t digest(const uint32_t *values, int count) {
    uint32_t sum = 0;
    for (int i = 0; i < count; i++) sum = sum * 31 + values[i];
    return sum;
}

static uint32_t multiply(void) {
    static uint32_t a[N * N], b[N * N], c[N * N];
    for (int i = 0; i < N * N; i++) {
        a[i] = draw();
        b[i] = draw();
    }
    for (int repeat = 0; repeat < 4; repeat++)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                for (int k = 0; k < N; k++) c[i * N + j] += a[i * N + k] * b[k * N + j];
    return digest(c, N * N);
}

static void diffuse_once(uint32_t *to, const uint32_t *from, int side) {
    for (int i = side; i < side * (side - 1); i++)
        to[i] = (from[i - side] + from[i - 1] + 4 * from[i] + from[i + 1] + from[i + side]) / 8;
}

static uint32_t diffuse(void) {
    static uint32_t grids[2][GRID * GRID];
    for (int i = 0; i < GRID * GRID; i++) grids[0][i] = draw() >> 8;
    for (int step = 0; step < 200; step++) diffuse_once(grids[1 - step % 2], grids[step % 2], GRID);
    return digest(grids[0], GRID * GRID);
}

static uint32_t least(uint32_t a, uint32_t b) { return a < b ? a : b; }

static uint32_t edit_distance(void) {
    static uint32_t above[TEXT + 1], row[TEXT + 1];
    char a[TEXT], b[TEXT];
    for (int i = 0; i < TEXT; i++) {
        a[i] = "ACGT"[draw() % 4];
        b[i] = "ACGT"[draw() % 4];
        above[i + 1] = i + 1;
    }
    for (int i = 0; i < TEXT; i++) {
        row[0] = i + 1;
        for (int j = 0; j < TEXT; j++) row[j + 1] = least(least(row[j], above[j + 1]) + 1, above[j] + (a[i] != b[j]));
        memcpy(above, row, sizeof row);
    }
    return row[TEXT];
}

static void merge_sort(uint32_t *keys, uint32_t *spare, int count) {
    if (count < 2) return;
    int half = count / 2, left = 0, right = half;
    merge_sort(keys, spare, half);
    merge_sort(keys + half, spare, count - half);
    for (int i = 0; i < count; i++)
        spare[i] = right == count || (left < half && keys[left] <= keys[right]) ? keys[left++] : keys[right++];
    for (int i = 0; i < count; i++) keys[i] = spare[i];
}

static uint32_t sort(void) {
    static uint32_t keys[KEYS], spare[KEYS];
    for (int i = 0; i < KEYS; i++) keys[i] = draw();
    merge_sort(keys, spare, KEYS);
    return digest(keys, KEYS);
}

int main(void) {
    printf("multiply %u\n", multiply());
    printf("diffuse %u\n", diffuse());
    printf("edit distance %u\n", edit_distance());
    printf("sort %u\n", sort());
}
