// Hill climbing with restarts: move to the first neighbour that is better, and when
// none is, start again from the best of a few random points.
#include "tunerd.h"

enum {
  SCOUTS = 8,          // random points at the start of a climb
  MOST_NEIGHBOURS = 64 // bounds the work of a proposal in a wide space
};

static tunerd_ledger ledger; // every point that is pending or finished
static int64_t *point, *top, *neighbours;
static double top_loss, patience;
static bool have_top;
static int scouted, since_gain, pending;

// Read every option here: any other that the user sets is reported as a typo.
void tunerd_start(void) {
  patience = tunerd_option_number("patience", 60);
  if (patience < 1) tunerd_reject_option("patience", "must be at least 1");
  point = tunerd_new_points(1);
  top = tunerd_new_points(1);
  neighbours = tunerd_new_points(MOST_NEIGHBOURS);
}

// Neighbours obey the constraints, and serve permutations and unlisted spaces too.
static bool take_neighbour(void) {
  TUNERD_ASSERT(tunerd_valid(top));
  int32_t count = tunerd_neighbours(top, MOST_NEIGHBOURS, neighbours);
  int32_t start = (int32_t)(tunerd_uniform() * count);
  for (int32_t i = 0; i < count; i++) {
    tunerd_copy(point, neighbours + (start + i) % count * tunerd_width());
    if (tunerd_take(&ledger, point)) return true;
  }
  return false;
}

// Puts the next proposal in point, or returns false to wait or to end.
static bool choose(void) {
  if (have_top && scouted >= SCOUTS) {
    if (since_gain++ < patience && take_neighbour()) return true;
    if (pending > 0) return false; // one of those may yet be better
    tunerd_log_number("restarting after a climb to loss", top_loss);
    have_top = false;
    scouted = 0;
  }
  scouted++;
  return tunerd_take_random(&ledger, point);
}

void tunerd_ask(int32_t n) {
  for (; n > 0 && choose(); n--) {
    tunerd_propose(point);
    pending++;
  }
}

// This also brings points that were never proposed, such as the default configuration.
void tunerd_tell(int32_t status, double loss, double build_seconds, double measure_seconds) {
  (void)build_seconds;
  (void)measure_seconds;
  tunerd_told_point(point);
  if (tunerd_take(&ledger, point)) pending++;
  if (status != TUNERD_PENDING && pending > 0) pending--;
  if (status != TUNERD_OK || (have_top && loss >= top_loss)) return;
  tunerd_copy(top, point);
  top_loss = loss;
  have_top = true;
  since_gain = 0;
}
