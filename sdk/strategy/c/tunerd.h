// The C and C++ SDK for tunerd's search strategies, ABI version 1. It needs no libc.
//
// Define tunerd_start, tunerd_ask and tunerd_tell, and build with
//
//   clang --target=wasm32 -O2 -ffreestanding -nostdlib -mbulk-memory -Wl,--no-entry
//
// A point is tunerd_width() int64_t slots: for a list or range the index of its value,
// and for a permutation of n items each of 0 to n - 1 once. Several lie end to end.
#ifndef TUNERD_H
#define TUNERD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TUNERD_IMPORT(name) __attribute__((import_module("tunerd"), import_name(#name)))
#define TUNERD_EXPORT(name) __attribute__((export_name(#name)))

// How a trial ended. Take any other status as a failure.
enum {
  TUNERD_OK,      // only this one has a loss
  TUNERD_PENDING, // started without being proposed; its real outcome follows
  TUNERD_OVER_LIMIT,
  TUNERD_BUILD_FAILED,
  TUNERD_RUN_FAILED,
  TUNERD_TIMEOUT,
  TUNERD_WRONG_RESULT
};

// The kinds of axis. A range's values rise with their index; a list's need not.
enum { TUNERD_LIST, TUNERD_RANGE, TUNERD_LOG_RANGE, TUNERD_PERMUTATION };

// ---- What a strategy defines

// Called once. Read every option here: any other that the user sets is an error.
TUNERD_EXPORT(tunerd_start) void tunerd_start(void);
// Call tunerd_propose up to n times, while earlier proposals may be pending. Proposing
// nothing waits for the next outcome or, with none pending, ends the search.
TUNERD_EXPORT(tunerd_ask) void tunerd_ask(int32_t n);
// An outcome, also of points that were never proposed. tunerd_told_point gives its point.
// A lower loss is better, and it may be zero or negative.
TUNERD_EXPORT(tunerd_tell) void tunerd_tell(int32_t status, double loss, double build_seconds, double measure_seconds);

// ---- The search

TUNERD_IMPORT(propose) void tunerd_propose(const int64_t *point);
TUNERD_IMPORT(told_point) void tunerd_told_point(int64_t *out);
TUNERD_IMPORT(random) uint64_t tunerd_random(void);        // follows the seed
TUNERD_IMPORT(max_trials) int64_t tunerd_max_trials(void); // 0 if there is no such budget
TUNERD_IMPORT(parallel) int32_t tunerd_parallel(void);     // the most trials pending at once

// A random number from 0 up to, but not including, 1.
static inline double tunerd_uniform(void) { return (double)(tunerd_random() >> 11) / 9007199254740992.0; }

// ---- Parameters. Text has no terminator: a function writes what fits, and returns the whole length.

TUNERD_IMPORT(width) int32_t tunerd_width(void);
TUNERD_IMPORT(axis_count) int32_t tunerd_axis_count(void);
TUNERD_IMPORT(axis_name) int32_t tunerd_axis_name(int32_t axis, char *out, int32_t capacity);
TUNERD_IMPORT(axis_kind) int32_t tunerd_axis_kind(int32_t axis);
TUNERD_IMPORT(axis_slot) int32_t tunerd_axis_slot(int32_t axis);     // its first slot in a point
TUNERD_IMPORT(axis_size) int64_t tunerd_axis_size(int32_t axis);     // its values, or a permutation's items
TUNERD_IMPORT(value_number) double tunerd_value_number(int32_t axis, int64_t index); // NaN for a string
TUNERD_IMPORT(value_text) int32_t tunerd_value_text(int32_t axis, int64_t index, char *out, int32_t capacity);

// ---- Valid points. Those that write points return how many.

TUNERD_IMPORT(size) double tunerd_size(void); // may be an estimate unless the space is listed
TUNERD_IMPORT(valid) int32_t tunerd_valid(const int64_t *point);
TUNERD_IMPORT(sample) int32_t tunerd_sample(int64_t *out);
// Points that differ in one parameter, or a random sample of them if there are more than most.
TUNERD_IMPORT(neighbours) int32_t tunerd_neighbours(const int64_t *point, int32_t most, int64_t *out);
TUNERD_IMPORT(first) int32_t tunerd_first(int64_t *out);
TUNERD_IMPORT(next) int32_t tunerd_next(const int64_t *point, int64_t *out);
TUNERD_IMPORT(row_count) int32_t tunerd_row_count(void); // -1 if the space is too large to list
TUNERD_IMPORT(rows) int32_t tunerd_rows(int32_t first, int32_t count, int64_t *out);
TUNERD_IMPORT(row_index) int32_t tunerd_row_index(const int64_t *point); // -1 if it has none

// ---- Hints: trials of related jobs, such as the same kernel on another device

TUNERD_IMPORT(hint_count) int32_t tunerd_hint_count(void);
TUNERD_IMPORT(hint_point) void tunerd_hint_point(int32_t hint, int64_t *out);
TUNERD_IMPORT(hint_source) int32_t tunerd_hint_source(int32_t hint); // only losses of one source compare
TUNERD_IMPORT(hint_loss) double tunerd_hint_loss(int32_t hint);      // NaN if it failed

// ---- Options, the log and errors. A name ending in _n takes lengths in place of terminators.

TUNERD_IMPORT(option_number) double tunerd_option_number_n(const char *name, int32_t length, double fallback);
TUNERD_IMPORT(option_text) int32_t tunerd_option_text_n(const char *name, int32_t length, char *out, int32_t capacity);
TUNERD_IMPORT(reject_option) __attribute__((noreturn))
void tunerd_reject_option_n(const char *name, int32_t length, const char *cause, int32_t cause_length);
TUNERD_IMPORT(log) void tunerd_log_n(const char *text, int32_t length);
TUNERD_IMPORT(fail) __attribute__((noreturn)) void tunerd_fail_n(const char *text, int32_t length);

static inline int32_t tunerd_length(const char *text) {
  int32_t length = 0;
  while (text[length]) length++;
  return length;
}

// A number from [search.options], or a boolean as 0 or 1.
static inline double tunerd_option_number(const char *name, double fallback) {
  return tunerd_option_number_n(name, tunerd_length(name), fallback);
}

// A string, or any other value as JSON. Returns -1 if the option is not set.
static inline int32_t tunerd_option_text(const char *name, char *out, int32_t capacity) {
  return tunerd_option_text_n(name, tunerd_length(name), out, capacity);
}

// Ends the search as bad input at that option.
__attribute__((noreturn)) static inline void tunerd_reject_option(const char *name, const char *cause) {
  tunerd_reject_option_n(name, tunerd_length(name), cause, tunerd_length(cause));
}

// Ends the search with a message.
__attribute__((noreturn)) static inline void tunerd_fail(const char *text) { tunerd_fail_n(text, tunerd_length(text)); }

#define TUNERD_QUOTE(text) #text
#define TUNERD_LINE(number) TUNERD_QUOTE(number)
#define TUNERD_ASSERT(condition) \
  ((condition) ? (void)0 : tunerd_fail(__FILE__ ":" TUNERD_LINE(__LINE__) ": assertion failed: " #condition))

// Writes a line that --log-level info shows.
static inline void tunerd_log(const char *text) { tunerd_log_n(text, tunerd_length(text)); }

// Logs a label and a number of six digits, as in "loss 1.25000e-03", since there is no printf.
static inline void tunerd_log_number(const char *label, double x) {
  char line[256];
  int32_t n = 0, power = 0;
  while (*label && n < 240) line[n++] = *label++;
  line[n++] = ' ';
  if (x < 0) line[n++] = '-';
  x = __builtin_fabs(x);
  if (!__builtin_isfinite(x)) {
    __builtin_memcpy(line + n, x > 0 ? "inf" : "nan", 3);
    tunerd_log_n(line, n + 3);
    return;
  }
  for (; x != 0 && x < 1; x *= 10) power--;
  for (; x >= 9.999995; x /= 10) power++;
  int32_t digits = (int32_t)(x * 1e5 + 0.5);
  for (int32_t place = 100000; place; place /= 10) {
    line[n++] = (char)('0' + digits / place % 10);
    if (place == 100000) line[n++] = '.';
  }
  line[n++] = 'e';
  line[n++] = power < 0 ? '-' : '+';
  if (power < 0) power = -power;
  for (int32_t place = power < 100 ? 10 : 100; place; place /= 10) line[n++] = (char)('0' + power / place % 10);
  tunerd_log_n(line, n);
}

// ---- Memory

// Zeroed memory for count items, which lasts as long as the search: nothing is freed.
static inline void *tunerd_allocate(size_t count, size_t size) {
  static uint64_t next, end;
  const uint64_t page = 65536, alignment = 16;
  uint64_t bytes = ((uint64_t)count * size / alignment + 1) * alignment;
  if (bytes > end - next) {
    uint64_t pages = bytes / page + 1;
    size_t first = pages < page ? __builtin_wasm_memory_grow(0, (size_t)pages) : SIZE_MAX;
    if (first == SIZE_MAX) tunerd_fail("out of memory");
    next = first * page;
    end = next + pages * page;
  }
  next += bytes;
  return (void *)(uintptr_t)(next - bytes);
}

static inline size_t tunerd_point_bytes(void) { return (size_t)tunerd_width() * sizeof(int64_t); }
static inline int64_t *tunerd_new_points(size_t count) { return (int64_t *)tunerd_allocate(count, tunerd_point_bytes()); }
static inline void tunerd_copy(int64_t *to, const int64_t *from) { __builtin_memmove(to, from, tunerd_point_bytes()); }

// ---- A ledger remembers which points are taken, and finds ones that are not. It starts as all zeros.

typedef struct {
  uint64_t *hashes; // an open-addressed set, in which 0 is a free place
  size_t capacity, count;
  int64_t *cursor; // of the walk in grid order
  bool exhausted;
} tunerd_ledger;

static inline uint64_t *tunerd_ledger_place(uint64_t *hashes, size_t capacity, uint64_t hash) {
  size_t i = (size_t)(hash % capacity);
  while (hashes[i] && hashes[i] != hash) i = (i + 1) % capacity;
  return &hashes[i];
}

// Marks a point, and returns whether it was still free.
static inline bool tunerd_take(tunerd_ledger *ledger, const int64_t *point) {
  if (2 * ledger->count >= ledger->capacity) {
    size_t capacity = 2 * ledger->capacity + 64;
    uint64_t *hashes = (uint64_t *)tunerd_allocate(capacity, sizeof(uint64_t));
    for (size_t i = 0; i < ledger->capacity; i++) {
      if (ledger->hashes[i]) *tunerd_ledger_place(hashes, capacity, ledger->hashes[i]) = ledger->hashes[i];
    }
    ledger->hashes = hashes;
    ledger->capacity = capacity;
  }
  uint64_t hash = 0;
  for (int32_t i = 0, width = tunerd_width(); i < width; i++) {
    hash = (hash + (uint64_t)point[i] + 1) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    hash ^= hash >> 32;
  }
  if (!hash) hash = 1;
  uint64_t *place = tunerd_ledger_place(ledger->hashes, ledger->capacity, hash);
  if (*place) return false;
  *place = hash;
  ledger->count++;
  return true;
}

// Takes a free point at random or, once those are rare, in grid order. False when none is left.
static inline bool tunerd_take_random(tunerd_ledger *ledger, int64_t *out) {
  for (int attempt = 0; attempt < 32 && tunerd_sample(out); attempt++) {
    if (tunerd_take(ledger, out)) return true;
  }
  while (!ledger->exhausted) {
    if (ledger->cursor) {
      ledger->exhausted = !tunerd_next(ledger->cursor, ledger->cursor);
    } else {
      ledger->cursor = tunerd_new_points(1);
      ledger->exhausted = !tunerd_first(ledger->cursor);
    }
    if (!ledger->exhausted && tunerd_take(ledger, ledger->cursor)) {
      tunerd_copy(out, ledger->cursor);
      return true;
    }
  }
  return false;
}

// ---- Exports that every module has. They are weak, so that several files may include this one.

TUNERD_EXPORT(tunerd_abi_v1) __attribute__((weak)) void tunerd_abi_v1(void) {}

// Without this, the linker would run static constructors again before each export.
void __wasm_call_ctors(void);
TUNERD_EXPORT(_initialize) __attribute__((weak)) void _initialize(void) { __wasm_call_ctors(); }

#ifdef __cplusplus
}
#endif
#endif
