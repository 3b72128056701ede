// Sorts a million keys: radix passes from the top, and insertion once a part is small.
// The exit status says whether they came out in order.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT 1000000

static uint32_t keys[COUNT], spare[COUNT];
static int small;

static void sort(uint32_t *part, int n, int bits_left, int bits) {
    if (n <= small || bits_left == 0) {
        for (int i = 1; i < n; i++) {
            const uint32_t key = part[i];
            int j = i;
            for (; j > 0 && part[j - 1] > key; j--)
                part[j] = part[j - 1];
            part[j] = key;
        }
        return;
    }
    bits = bits < bits_left ? bits : bits_left;
    const int shift = bits_left - bits, buckets = 1 << bits;
    int ends[buckets];
    memset(ends, 0, sizeof ends);
    for (int i = 0; i < n; i++)
        ends[part[i] >> shift & (buckets - 1)]++;
    for (int b = 0, start = 0; b < buckets; b++) {
        const int size = ends[b];
        ends[b] = start;
        start += size;
    }
    for (int i = 0; i < n; i++)
        spare[ends[part[i] >> shift & (buckets - 1)]++] = part[i];
    memcpy(part, spare, n * sizeof *part);
    for (int b = 0, start = 0; b < buckets; start = ends[b++])
        sort(part + start, ends[b] - start, shift, LATER_BITS);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    small = atoi(argv[2]);
    uint64_t state = 1, sum = 0;
    for (int i = 0; i < COUNT; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        sum += keys[i] = state >> 32;
    }
    sort(keys, COUNT, 32, atoi(argv[1]));
    for (int i = 0; i < COUNT; i++) {
        if (i > 0 && keys[i - 1] > keys[i])
            return 1;
        sum -= keys[i];
    }
    return sum != 0;
}
