/* What a part of a run touches. */
#pragma once

#include "core/insight/insight.h"

typedef struct {
  const TwTensor *tensor;
  TwRanges box; /* around all that is touched; never empty */
  /* Fewer than the box has where the loops stride over it. A row is a run of the last index. */
  double elements;
  double rows;
} TwTouchedBox;
typedef TW_LIST(TwTouchedBox) TwRegions;

typedef struct {
  TwRegions buffers; /* the memory itself: parameters, tables and scratch */
  double bytes;
  double runs; /* of all stores */
  double operations;
} TwFootprint;

/* Of the stores inside `loop`, or of all if it is NULL, from `position` on: one iteration
 * if that is in the loop's scope, the whole loop if it is just outside. */
TwFootprint tw_insight_measure(TwArena *arena, const TwInsight *insight, const TwLoopInsight *loop,
                               TwPosition position);

/* Its bytes in whole cache lines. */
double tw_footprint_count_line_bytes(const TwInsight *insight, const TwFootprint *footprint,
                                     int line_bytes);
