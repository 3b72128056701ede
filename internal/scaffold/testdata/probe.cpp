// Uses every part of the header that the template does not, from C++.
#include "tunerd.h"

static int constructed;
static struct Counter {
  Counter() { constructed += tunerd_parallel() > 0; }
} counter;

static tunerd_ledger ledger;
static int64_t *point;

void tunerd_start() {
  char text[16];
  tunerd_log_n(text, tunerd_option_text("word", text, sizeof text));
  TUNERD_ASSERT(tunerd_option_text("unset", text, sizeof text) == -1);
  TUNERD_ASSERT(tunerd_axis_name(1, text, sizeof text) == 1 && text[0] == 'b');
  TUNERD_ASSERT(tunerd_value_text(1, 2, text, sizeof text) == 1 && text[0] == '2');
  TUNERD_ASSERT(tunerd_axis_count() == 4 && tunerd_axis_kind(1) == TUNERD_LIST && tunerd_axis_slot(1) == 1);
  TUNERD_ASSERT(tunerd_axis_size(1) == 3 && tunerd_value_number(1, 2) == 2);
  TUNERD_ASSERT(tunerd_size() == tunerd_row_count() && tunerd_max_trials() == 200);
  point = tunerd_new_points(100000);
  TUNERD_ASSERT(tunerd_rows(5, 1, point) == 1 && tunerd_row_index(point) == 5);
  for (int32_t hint = 0; hint < tunerd_hint_count(); hint++) {
    tunerd_hint_point(hint, point);
    tunerd_log_number("hint", tunerd_hint_loss(hint) + tunerd_hint_source(hint));
  }
  const double numbers[] = {0, -1.25e-3, 9.9999999, 123456789, 1e300, -__builtin_inf(), __builtin_nan("")};
  for (double x : numbers) tunerd_log_number("number", x);
  if (tunerd_option_number("greedy", 0) != 0) tunerd_allocate(SIZE_MAX, SIZE_MAX);
}

void tunerd_ask(int32_t) {
  TUNERD_ASSERT(constructed == 1);
  if (tunerd_take_random(&ledger, point)) tunerd_propose(point);
}

void tunerd_tell(int32_t, double, double, double) {}
