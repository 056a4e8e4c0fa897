/* The bounds of a reduction whose elements a map chooses (maps.c). */
#pragma once

#include "core/lowering/lowering.h"

/* Whether the node's bounds use the root of a dimension. */
bool tw_bounds_use_root(const TwStageNode *node, int dimension);
/* Whether they may use one that is mapped. */
bool tw_may_map_bounds(const TwLowering *lowering, const TwStageNode *node);
/* Restates them for the coordinates of `region`, which has its `element`. */
void tw_map_bounds(TwArena *arena, const TwStageNode *node, TwNodeRegion *region);
