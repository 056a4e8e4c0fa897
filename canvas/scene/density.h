/* How tall the rows of a nest are. */
#pragma once

#include "canvas/scene/layout.h"

typedef struct {
  double row;    /* of a stage */
  double header; /* of a loop */
  double gap;    /* between rows, and under the last in a box */
  double inset;  /* at each side of a box */
  bool is_tight; /* buffers go in the header of their loop if they can */
} TwDensity;

/* The roomiest at which a large kernel, all folded, fits the height of `room`. Neither opening a
 * stage nor previewing a step changes it, so rows stay under the pointer. */
TwDensity tw_choose_density(const TwLayout *layout, TwRect room);
