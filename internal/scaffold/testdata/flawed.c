// Random search with one mistake, which FLAW picks.
#include "tunerd.h"

enum {
  NONE, NEEDS_A_NEIGHBOUR, READS_STRINGS, IGNORES_CONSTRAINTS, NEEDS_A_SUCCESS, NEEDS_ROWS, SWAPS_BADLY,
  ONE_AT_A_TIME, TRUSTS_OUTCOMES, NEEDS_POSITIVE, MISCOUNTS_HINTS, PROPOSES_VALUES, STUCK, FORGETS, GIVES_UP
};

static tunerd_ledger ledger;
static int64_t *point, *other;
static int pending, proposed, successes;

void tunerd_start(void) {
  point = tunerd_new_points(1);
  other = tunerd_new_points(1);
  tunerd_first(point);
  if (FLAW == NEEDS_A_NEIGHBOUR) TUNERD_ASSERT(tunerd_neighbours(point, 1, other));
  if (FLAW == READS_STRINGS && tunerd_axis_count() == 2) TUNERD_ASSERT(tunerd_value_number(1, 0) > 0);
  if (FLAW == MISCOUNTS_HINTS && tunerd_hint_count()) tunerd_hint_point(tunerd_hint_count(), point);
}

void tunerd_ask(int32_t n) {
  if (FLAW == NEEDS_ROWS && tunerd_row_count() < 0) return;
  if (FLAW == GIVES_UP && proposed >= 5) return;
  if (FLAW == NEEDS_A_SUCCESS && proposed > 30) TUNERD_ASSERT(successes > 0);
  for (; n > 0; n--) {
    if (FLAW == FORGETS) tunerd_sample(point);
    else if (FLAW != STUCK && !tunerd_take_random(&ledger, point)) return;
    if (FLAW == IGNORES_CONSTRAINTS && tunerd_axis_size(0) == 64) point[0] = point[1] = point[2] = 0;
    if (FLAW == SWAPS_BADLY && tunerd_axis_count() > 1 && tunerd_axis_kind(1) == TUNERD_PERMUTATION) point[1] = point[2];
    if (FLAW == PROPOSES_VALUES) point[0] = (int64_t)tunerd_value_number(0, tunerd_axis_size(0) - 1);
    if (FLAW == ONE_AT_A_TIME) TUNERD_ASSERT(pending < 2);
    tunerd_propose(point);
    pending++;
    proposed++;
  }
}

void tunerd_tell(int32_t status, double loss, double build_seconds, double measure_seconds) {
  tunerd_told_point(other);
  bool foreign = tunerd_take(&ledger, other);
  if (FLAW == TRUSTS_OUTCOMES) TUNERD_ASSERT(!foreign);
  if (FLAW == NEEDS_POSITIVE && status == TUNERD_OK) TUNERD_ASSERT(loss > 0);
  pending += foreign - (status != TUNERD_PENDING);
  successes += status == TUNERD_OK;
}
