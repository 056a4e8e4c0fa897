/* Random choices. C leaves the order of arguments open, so a call takes at most one of these, and
 * a seed gives the same case under any compiler. */
#pragma once

#include <glib.h>
#include <stdbool.h>

static inline int tw_roll(GRand *random, int count) {
  return g_rand_int_range(random, 0, count);
}

static inline bool tw_chance(GRand *random, int percent) {
  return tw_roll(random, 100) < percent;
}

#define TW_PICK(random, array) ((array)[tw_roll(random, G_N_ELEMENTS(array))])
#define TW_PICK_FROM(random, list) ((list).at[tw_roll(random, (list).count)])
