/* Moves for memories, pipelines and a device's chores. Each adds to the list, if it applies. */
#pragma once

#include "canvas/gesture/move.h"

/* Takes what `source` stands for, a tensor, a stage or a buffer, to each other memory. */
void tw_moves_add_memories(TwMoveList *list, const TwItem *source);
/* Hands to the device what the processor touches in the item's stage; with none, in all. */
void tw_moves_add_finish(TwMoveList *list, const TwItem *item);

/* Gives a loop's pipeline that depth, in the step that it has if it has one. 1 removes it. */
void tw_moves_add_depth(TwMoveList *list, const TwItem *loop, int depth);
/* The usual depths, in rising order, with the present one if `with_present`. */
void tw_moves_add_depths(TwMoveList *list, const TwItem *loop, bool with_present);

/* The `fill` or `reload` of the item's stage, if it has such work and the intrinsic is of that
 * sort; else NULL. */
TwMove *tw_moves_add_chore(TwMoveList *list, TwStepId id, const TwIntrinsic *intrinsic,
                           const TwItem *item);
