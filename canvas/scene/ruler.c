#include "canvas/scene/ruler.h"

#include <math.h>

/* Cells shrink towards a horizon at the end of the scale, so that a loop of any length fits. With
 * these, 4 lies at 30% of the scale, 6 at 39%, 16 at 58%, 64 at 77% and 1024 at 94%. */
static const double NEAREST = 3.4, SHIFT = 3, FARTHEST = 1e9;

double tw_ruler_locate(const TwItem *ruler, double factor) {
  double fraction = 1 - sqrt(NEAREST / MAX(factor + SHIFT, NEAREST));
  return ruler->box.x + fraction * ruler->ruler.scale_width;
}

double tw_ruler_read(const TwItem *ruler, double x) {
  double rest = 1 - (x - ruler->box.x) / ruler->ruler.scale_width;
  if (rest >= 1)
    return 0;
  return rest > 0 ? MIN(NEAREST / (rest * rest) - SHIFT, FARTHEST) : FARTHEST;
}

int64_t tw_ruler_get_extent(TwRuler ruler) {
  return ruler.tile > 0 ? ruler.covered : ruler.trips;
}
