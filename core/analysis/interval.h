/* How far an index ranges while a variable does. */
#pragma once

#include "core/analysis/facts.h"

/* Both ends belong to it; NULL is no bound. */
typedef struct {
  const TwExpr *low;
  const TwExpr *high;
} TwInterval;

/* A bound of `expr`, free of `var`, that holds for each value of `var` in `range`; or NULL. */
const TwExpr *tw_bound_over(TwFacts *facts, const TwExpr *expr, const TwVar *var, TwInterval range,
                            bool upper);
