#include "canvas/gesture/stops.h"

#include "core/base/limits.h"

#include <stdlib.h>

enum { MAX_STOPS = 26, ALL_UP_TO = 16, MAX_DIVISOR = 4096, MAX_POWER = 1 << 16 };

static void add_stop(TwArena *arena, TwInts *stops, int64_t factor, int64_t most) {
  for (int i = 0; i < stops->count; i++)
    if (stops->at[i] == factor)
      return;
  if (factor >= 2 && factor <= most)
    tw_append(arena, stops, (int)factor);
}

static int compare(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

/* Those that are a whole number of vectors come first, as they are the likelier choice. */
static void add_divisors(TwArena *arena, TwInts *stops, int64_t extent, int lanes) {
  const int units[] = {MAX(lanes, 1), 1};
  for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
    for (int factor = units[i]; factor <= MIN(extent / 2, MAX_DIVISOR); factor += units[i])
      if (extent % factor == 0 && stops->count < MAX_STOPS)
        add_stop(arena, stops, factor, extent);
}

TwInts tw_list_stops(TwArena *arena, int64_t extent, int lanes, int current) {
  TwInts stops = {0};
  int64_t most = extent < 2 ? ALL_UP_TO : MIN(extent, MAX_POWER);
  add_stop(arena, &stops, current, TW_MAX_SPLIT_FACTOR);
  for (int factor = 2; factor <= ALL_UP_TO; factor++)
    if (most <= ALL_UP_TO || factor <= 6 || factor == 12)
      add_stop(arena, &stops, factor, most);
  for (int64_t factor = 2; factor <= most; factor *= 2)
    add_stop(arena, &stops, factor, most);
  add_stop(arena, &stops, 3 * lanes, most);
  add_stop(arena, &stops, 6 * lanes, most);
  add_divisors(arena, &stops, extent, lanes);
  qsort(stops.at, stops.count, sizeof *stops.at, compare);
  return stops;
}
