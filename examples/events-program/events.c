// Passes simulated detector events through three kernels, on several threads. It prints a
// checksum that no setting may change, and logs its throughput to timing.log.
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SIDE = 128, HITS = 256, BINS = 256, REACH = 40, MOST_THREADS = 64, MOST_COPIES = 8 };

static int events, threads, batch, smooth_block, pairs_sorted, histogram_copies;
static atomic_int next_event;
static atomic_ulong total_pairs, histogram[BINS];

struct event {
    uint16_t cells[SIDE + 2][SIDE], smoothed[SIDE][SIDE];
    int hits[HITS];
};

static void simulate(struct event *e, uint64_t state) {
    memset(e->cells, 0, sizeof e->cells);
    for (int i = 0; i < HITS; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        e->hits[i] = state >> 50;
        e->cells[1 + e->hits[i] / SIDE][e->hits[i] % SIDE] += state >> 32 & 255;
    }
}

static void smooth(struct event *e) {
    for (int left = 0; left < SIDE; left += smooth_block)
        for (int row = 0; row < SIDE; row++)
            for (int column = left; column < left + smooth_block; column += LANES)
                for (int lane = 0; lane < LANES; lane++) {
                    int c = column + lane;
                    e->smoothed[row][c] = (e->cells[row][c] + 2 * e->cells[row + 1][c] + e->cells[row + 2][c]) / 4;
                }
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static unsigned long count_pairs(struct event *e) {
    unsigned long pairs = 0;
    if (pairs_sorted) qsort(e->hits, HITS, sizeof(int), ascending);
    for (int i = 0; i < HITS; i++)
        for (int j = i + 1; j < HITS; j++) {
            int near = abs(e->hits[i] - e->hits[j]) < REACH;
            if (pairs_sorted && !near) break;
            pairs += near;
        }
    return pairs;
}

static void fill_histogram(const struct event *e, unsigned long own[][BINS]) {
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column += 4) {
            int bin = e->smoothed[row][column] % BINS;
            if (histogram_copies)
                own[column / 4 & (histogram_copies - 1)][bin]++;
            else
                histogram[bin]++;
        }
}

static void *work(void *unused) {
    struct event e;
    unsigned long own[MOST_COPIES][BINS] = {0}, pairs = 0;
    for (int first; (first = atomic_fetch_add(&next_event, batch)) < events;)
        for (int id = first; id < first + batch && id < events; id++) {
            simulate(&e, id);
            smooth(&e);
            pairs += count_pairs(&e);
            fill_histogram(&e, own);
        }
    total_pairs += pairs;
    for (int copy = 0; copy < histogram_copies; copy++)
        for (int bin = 0; bin < BINS; bin++) histogram[bin] += own[copy][bin];
    return unused;
}

static int setting(FILE *config, const char *wanted, int least, int most) {
    char name[64];
    rewind(config);
    for (int value; fscanf(config, "%63s = %d", name, &value) == 2;)
        if (!strcmp(name, wanted) && least <= value && value <= most) return value;
    fprintf(stderr, "the configuration needs a %s from %d to %d\n", wanted, least, most);
    exit(2);
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    FILE *config = argc == 2 ? fopen(argv[1], "r") : NULL, *log = fopen("timing.log", "a");
    if (!config || !log) {
        fputs("usage: events CONFIG, in a folder that can be written\n", stderr);
        return 2;
    }
    events = setting(config, "job.events", 1, 1 << 30);
    threads = setting(config, "job.threads", 1, MOST_THREADS);
    batch = setting(config, "job.batch", 1, 1 << 20);
    smooth_block = setting(config, "smooth.block", LANES, SIDE);
    pairs_sorted = setting(config, "pairs.sorted", 0, 1);
    histogram_copies = setting(config, "histogram.copies", 0, MOST_COPIES);

    double start = now();
    pthread_t workers[MOST_THREADS];
    for (int i = 0; i < threads; i++)
        if (pthread_create(&workers[i], NULL, work, NULL)) return 1;
    for (int i = 0; i < threads; i++) pthread_join(workers[i], NULL);
    fprintf(log, "%d events on %d threads\n%.1f events/s\n", events, threads, events / (now() - start));

    uint64_t checksum = 0;
    for (int bin = 0; bin < BINS; bin++) checksum = checksum * 1000003 + histogram[bin];
    printf("%lu pairs, histogram %016llx\n", (unsigned long)total_pairs, (unsigned long long)checksum);
    return fclose(log) != 0;
}
