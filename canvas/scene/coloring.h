/* Chooses which colour each tensor takes, so that no two tensors of a statement share one. */
#pragma once

#include "core/schedule/schedule.h"

typedef struct {
  int hue;   /* from 0; beyond the palette only if a statement needs that many */
  int shade; /* 0 for a tensor; its caches count from 1 */
} TwSwatch;

/* From the name of each input, constant and stage to its TwSwatch. Both live in `arena`, and borrow
 * the schedule's names. A step changes a hue only by inlining, when two equal ones would meet. */
GHashTable *tw_choose_swatches(TwArena *arena, const TwSchedule *schedule, int palette_size);
