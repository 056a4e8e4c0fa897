/* What a chip of the palette does where it is dropped. Each adds to the list, if it applies. */
#pragma once

#include "canvas/gesture/move.h"

/* Where the step needs a tensor or a factor, there is a move for each. */
void tw_moves_add_tool(TwMoveList *list, TwStepId id, const TwItem *target);
/* The same for the whole stage of `item`, and any that are selected with it. */
void tw_moves_add_for_stage(TwMoveList *list, TwStepId id, const TwItem *item);
void tw_moves_add_intrinsic(TwMoveList *list, const TwIntrinsic *intrinsic, const TwItem *target);
