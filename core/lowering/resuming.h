/* Loops that take up where they stopped, which is what keeps nested sliding windows small. */
#pragma once

#include "core/lowering/lowering.h"

/* A loop of the nest, which may stand for loops outside it too: then its range is all that it runs
 * through while they do. */
typedef struct {
  const TwSite *site;
  TwFor loop;
  const TwExpr *tests; /* its gate and guards, and those of the loops that it stands for; or NULL */
  TwSites absorbed;    /* those loops */
} TwMergedLoop;
typedef TW_LIST(TwMergedLoop) TwMergedLoops;

/* Whether the node's loop may start elsewhere than at 0, and is part of a cascade. */
bool tw_wants_resumption(const TwLowering *lowering, const TwStageNode *node, const TwVar *loop);
/* The split of a dimension whose outer loop wants that, or NULL. */
const TwRelation *tw_find_resumable_split(const TwLowering *lowering, const TwStageNode *node,
                                          int dimension);
/* `last`, the last row that is swept of `extent`, in a form that does not grow from level to level.
 */
const TwExpr *tw_state_end_plainly(TwFacts *facts, const TwExpr *last, const TwExpr *extent);
/* The numbers of the tiles that hold `rows`, where tile 0 starts at `origin`. */
TwInterval tw_find_tiles(TwFacts *facts, TwInterval rows, const TwExpr *origin, int64_t factor);
/* NULL if the loop counts from 0. */
const TwResumption *tw_find_resumption(const TwLowering *lowering, const TwSite *site);
/* For loops.c: restates the axes and coordinates of the node, and sets the range of one of its
 * resumed loops. That returns the guards, as tw_fit_loop does. */
void tw_resume_axes(const TwLowering *lowering, const TwStageNode *node, TwAxisTree *axes,
                    TwExprs coordinates);
const TwExpr *tw_fit_resumed_loop(TwLowering *lowering, const TwStageNode *node,
                                  const TwAxisTree *axes, TwFor *loop, TwExprs conditions);

/* The loops from inside the node's store place down to its place, of which `box` is a function. A
 * loop may stand for others that are not its neighbours, so the iterations need not run in this
 * order. But a step back in any one loop leads to an earlier iteration. */
TwMergedLoops tw_merge_loops(TwLowering *lowering, const TwStageNode *node, TwIntervals box);
/* The same loops, merged only as far as leaves their iterations in order. */
TwMergedLoops tw_order_merged_loops(TwLowering *lowering, const TwStageNode *node,
                                    TwMergedLoops loops);
/* The site just outside a loop and all that it stands for. */
const TwSite *tw_merged_loop_get_outside(TwMergedLoop merged);
bool tw_merged_loop_stands_for(TwMergedLoop merged, const TwSite *site);

bool tw_loop_runs_once(const TwFor *loop);
bool tw_interval_uses_var(TwInterval interval, const TwVar *var);
