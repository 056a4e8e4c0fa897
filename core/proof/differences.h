/* Where the values of two setups may differ. */
#pragma once

#include "core/ir/expr.h"

typedef struct {
  const TwExpr *condition; /* holds wherever they differ; NULL if they never do */
  bool is_loose;           /* it may also hold where they are equal for all data */
} TwDisagreement;

/* A load counts as a function of its indices, so the caller must see to the writes in between. */
TwDisagreement tw_find_difference(TwArena *arena, TwExprs a, TwExprs b);
