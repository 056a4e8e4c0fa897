/* What an index that is not affine can be, whatever the data. */
#pragma once

#include "core/analysis/interval.h"

/* Lets the bounds below rely on these. Only where each load of an input is inside it. */
void tw_facts_assume_data(TwFacts *facts, TwDataAssumptions assumptions);
/* Bounds of `index` that are made of indices alone, and hold wherever the facts do. */
TwInterval tw_bound_over_data(TwFacts *facts, const TwExpr *index);
/* The index that an integer is a cast of, or that a constant equals; or NULL. */
const TwExpr *tw_find_cast_index(TwArena *arena, const TwExpr *expr);
/* `index` with the definitions of pointwise stages in the place of their loads, a few deep, so that
 * it is bounded as they are. A definition of more than `most_nodes` stays a load. */
const TwExpr *tw_unfold_loads(TwArena *arena, const TwKernel *kernel, const TwExpr *index,
                              int most_nodes);
