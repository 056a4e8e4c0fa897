/* Indices as sums of terms, on their way into isl. Sizes in `fixed` count as constants. */
#pragma once

#include "core/ir/expr.h"

typedef struct {
  const TwExpr *expr;
  int64_t factor;
} TwSummand;

typedef struct {
  TW_LIST(TwSummand) terms;
  int64_t constant;
} TwSum;

/* sum + factor * expr */
TwSum tw_sum_add(TwArena *arena, TwBindings fixed, TwSum sum, const TwExpr *expr, int64_t factor);
/* `scale` times the sum without one of its terms. */
TwSum tw_sum_scale_others(TwArena *arena, TwSum sum, int omitted, int64_t scale);

/* A product of two small numbers cannot overflow. */
bool tw_sum_is_small(TwSum sum);
bool tw_is_small_constant(TwBindings fixed, const TwExpr *expr, int64_t *value);
