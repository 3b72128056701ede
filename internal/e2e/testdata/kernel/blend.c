/* Blends an array with a constant. `passes` repeats the work, so fewer is faster,
   and `fault` picks a way to go wrong. */
#include <stdlib.h>
#include <unistd.h>

#include "weight.h"

#ifndef passes
#define passes 1
#endif
#ifndef fault
#define fault 0
#endif

#if fault == 1
#error "this variant is [2Jnot written"
#endif

void blend(float *out, const float *in, int n) {
  if (fault == 2) abort();
  while (fault == 3) pause();
  for (int pass = 0; pass < passes; pass++) {
    for (int i = 0; i < n; i++) out[i] = WEIGHT * in[i] + 1.0f;
    __asm__ volatile("" : : "r"(out) : "memory");
  }
  if (fault == 4) out[n / 2] += 1.0f;
}

/* Reports `cost` as its time, so that tests know the winner on any machine. */
#ifdef cost
float priced(float *out, const float *in, int n) {
  blend(out, in, n);
  return cost;
}
#endif
