/* Questions about all the visits of a place together, with real examples for refusals. */
#pragma once

#include "core/analysis/search.h"
#include "core/lowering/lowering.h"

/* That `element` lies in `box`, or in a tensor. */
const TwExpr *tw_state_in_box(TwArena *arena, TwExprs element, TwIntervals box);
const TwExpr *tw_state_in_tensor(TwArena *arena, const TwTensor *tensor, TwExprs element);
/* That a visit of the node's place computes the element at its spatial roots. */
const TwExpr *tw_state_computed(const TwLowering *lowering, const TwStageNode *node,
                                const TwNodeRegion *region);

/* "P[0, 3]", with `indices` at `point`; one that the point does not decide is "…". */
const char *tw_name_element(TwArena *arena, const char *name, TwExprs indices, TwBindings point);
/* " when M = 2, N = 0", or "" if `point` binds no size. */
const char *tw_name_sizes(const TwLowering *lowering, TwBindings point);

/* In these two, `computed` is such a statement, and `*example` is set if something is found. */

/* Looks for an element of the node's tensor that no visit computes. The example is "P[0] when
 * N = 0". */
TwSearchOutcome tw_find_uncomputed(TwLowering *lowering, const TwStageNode *node,
                                   const TwExpr *computed, const char **example);
/* Looks for an element that two iterations of `loop`, which is around the node's place, compute.
 * The example is "iterations 0 and 1 would both write P[1] when N = 2". */
TwSearchOutcome tw_find_computed_twice(TwLowering *lowering, const TwStageNode *node,
                                       const TwSite *loop, const TwExpr *computed,
                                       const char **example);
