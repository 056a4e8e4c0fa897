/* How far an index ranges while a variable does. */
#pragma once

#include "core/analysis/facts.h"

/* Both ends belong to it; NULL is no bound. */
typedef struct {
  const TwExpr *low;
  const TwExpr *high;
} TwInterval;

/* From 0 to extent - 1. */
TwInterval tw_interval_below(TwArena *arena, const TwExpr *extent);

/* A bound of `expr`, free of `var`, that holds for each value of `var` in `range`; or NULL. */
const TwExpr *tw_bound_over(TwFacts *facts, const TwExpr *expr, const TwVar *var, TwInterval range,
                            bool upper);
/* The same, but each branch of a `select` counts only for the values of `var` that can take it. */
const TwExpr *tw_bound_branches_over(TwFacts *facts, const TwExpr *expr, const TwVar *var,
                                     TwInterval range, bool upper);
/* A bound over all the iterations of `loops`, of which the first is the outermost; or NULL. */
const TwExpr *tw_bound_over_loops(TwFacts *facts, const TwExpr *expr, TwStmts loops, bool upper);
/* Tests that together say what `condition` does, with as many as can be linear in `var`. */
TwExprs tw_split_condition(TwArena *arena, const TwExpr *condition, const TwVar *var);
/* A part of `range` that holds each of its values of `var` at which `condition` is true. */
TwInterval tw_narrow_range(TwArena *arena, TwInterval range, const TwVar *var,
                           const TwExpr *condition);
/* A condition, free of `var`, that holds if `condition` does for some value in `range`. NULL is
 * true. */
const TwExpr *tw_weaken_over(TwFacts *facts, const TwExpr *condition, const TwVar *var,
                             TwInterval range);
