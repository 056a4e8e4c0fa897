/* Many units have no instruction that clears, but a flag that makes a multiply overwrite. Under
 * outer reduction loops, the first call is then the intrinsic's `body`, and the others are its
 * `update`:
 *
 *   for ko < max((K + 15) / 16, 1):
 *     if ko == 0:  call multiply(…)  else:  call multiply.update(…)
 *
 * The loops run at least once, so that an empty reduction gets its identity too. */
#pragma once

#include "core/lowering/lowering.h"

/* The level of its tensorized loop if the node starts so, and else -1. It does only on a device,
 * and only if no `init` or `fill` clears it. */
int tw_find_first_call_level(const TwStageNode *node);
/* Whether its reduction loops, down to that at `level`, are at their first iterations; NULL if it
 * has none there. */
const TwExpr *tw_test_first_iteration(const TwLowering *lowering, const TwStageNode *node,
                                      int level);
/* Whether the constraint fails only where all the terms are padded zeros. The call is then made all
 * the same, since nothing else could clear its output. */
bool tw_first_call_may_ignore(TwFacts *facts, const TwStageNode *node, const TwNodeLoops *loops,
                              TwConstraint constraint);
