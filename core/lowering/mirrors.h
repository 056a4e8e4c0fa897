/* sliding.c knows only windows that move forwards. One that moves backwards, along an axis that is
 * reversed, is slid as its mirror image, in which element i of n stands at n - 1 - i. */
#pragma once

#include "core/lowering/resuming.h"

/* For each dimension, whether `loops` move the node's `box` backwards; NULL if they move none so.
 */
const bool *tw_find_mirrored(TwLowering *lowering, const TwStageNode *node, TwMergedLoops loops,
                             TwIntervals box);
/* The image of a box of the node, or the reverse. `is_mirrored` may be NULL. */
TwIntervals tw_mirror_box(TwArena *arena, const TwStageNode *node, const bool *is_mirrored,
                          TwIntervals box);
