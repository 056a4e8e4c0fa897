/* Moves that say where values are computed and kept. Each function adds to the list. */
#pragma once

#include "canvas/gesture/move.h"

/* `place` is a loop or the root. The step is a cache_write of a stage, or a cache_read, pack or
 * prefetch of a tensor. */
TwMove *tw_moves_add_cache(TwMoveList *list, TwStepId id, const char *name, const TwItem *place);
/* One for each stage that writes inside the loop, or for each tensor that it reads from outside. */
void tw_moves_add_caches(TwMoveList *list, TwStepId id, const TwItem *loop);

/* Everywhere that a read, a write, a statement, a stage's row, a node of the graph or a buffer can
 * be taken. */
void tw_moves_add_destinations(TwMoveList *list, const TwItem *source);

/* Other layouts for the buffer of a stage. */
void tw_moves_add_layouts(TwMoveList *list, const TwItem *item, const TwStageInfo *stage);
