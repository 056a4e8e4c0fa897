/* What a chip of the palette does where it is dropped. Each adds to the list, if it applies. */
#pragma once

#include "canvas/gesture/move.h"

/* `kind` is the name of a step. Where it needs a tensor or a factor, there is a move for each. */
void tw_moves_add_tool(TwMoveList *list, const char *kind, const TwItem *target);
void tw_moves_add_intrinsic(TwMoveList *list, const TwIntrinsic *intrinsic, const TwItem *target);
