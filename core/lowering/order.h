/* The questions about order that steps and storage ask. Each needs the loops of all nodes, and
 * leaves the facts those of the root. meetings.h is the one query behind them. */
#pragma once

#include "core/lowering/dependence.h"
#include "core/lowering/lowering.h"

/* Refuses the plan unless, within each visit of a stage's place, every read of the stage comes
 * after the writes of its element, and in no other thread or lane. */
bool tw_check_order(TwLowering *lowering);
TwDependences tw_list_dependences(TwLowering *lowering);

/* The least n for which the node's elements that are n or more apart along `dimension`, and alike
 * in the others, are never needed at once in one iteration of `store`; or 0 if there is none. */
int64_t tw_find_least_fold(TwLowering *lowering, const TwStageNode *node, int dimension,
                           const TwSite *store);
/* The innermost site around the node's store in one iteration of which each of its elements is both
 * written and read. Its buffer could be allocated there. */
const TwSite *tw_find_innermost_store(TwLowering *lowering, const TwStageNode *node);

/* For an output that is stored in `input`: a read of that by any node which may come after the
 * write of its element, or at once with it; or NULL. The output is written only where `is_written`
 * holds, which is of its spatial roots, or NULL. */
const TwConflict *tw_find_overwritten_read(TwLowering *lowering, const TwStageNode *output,
                                           const TwTensor *input, const TwExpr *is_written);

/* "D[1, 2]" under the given name, and "i = 1, w = 3". */
const char *tw_instance_name_element(TwArena *arena, const TwInstance *instance, const char *name);
const char *tw_instance_name_loops(TwArena *arena, const TwInstance *instance);
