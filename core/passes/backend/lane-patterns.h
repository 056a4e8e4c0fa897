/* Vectors of offsets whose lanes lie at constant distances from each other, such as x / 2. */
#pragma once

#include "core/passes/backend/networks.h"

typedef struct {
  const TwExpr *when; /* where it holds, unless an earlier one does; NULL in the last */
  const TwExpr *base;
  int64_t distances[TW_MOST_LANES]; /* of each lane from `base` */
} TwLanePattern;
typedef TW_LIST(TwLanePattern) TwLanePatterns;

/* One pattern for each phase at which the vector may start; none if the distances are not constant,
 * or the phases are many. */
TwLanePatterns tw_find_lane_patterns(TwArena *arena, const TwExpr *offsets);
