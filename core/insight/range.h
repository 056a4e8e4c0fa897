/* Interval arithmetic on integers and conditions, at given sizes. */
#pragma once

#include "core/ir/expr.h"

/* Both ends belong to it; it is empty if `low` is above `high`. */
typedef struct {
  int64_t low;
  int64_t high;
} TwRange;
typedef TW_LIST(TwRange) TwRanges;

#define TW_RANGE_EMPTY ((TwRange){INT64_MAX, INT64_MIN})
#define TW_RANGE_ANY ((TwRange){INT64_MIN, INT64_MAX})

typedef struct {
  const TwVar *var;
  TwRange range;
} TwVarRange;
typedef TW_LIST(TwVarRange) TwVarRanges;

/* Holds every value of `expr`. Floats, and a u64 that may pass 2^63, give TW_RANGE_ANY. */
TwRange tw_expr_get_range(const TwExpr *expr, TwVarRanges vars);

TwRange tw_range_join(TwRange a, TwRange b);
double tw_range_count(TwRange range);
/* Whether `expr` has `var` under a quotient or a remainder, and so moves in jumps. */
bool tw_expr_divides_var(const TwExpr *expr, const TwVar *var);
