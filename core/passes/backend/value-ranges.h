/* The values that integer data can take, from its types and its constants alone. */
#pragma once

#include "core/ir/expr.h"

/* Both ends belong to it. One that starts at INT64_MIN says nothing, and fits no type. */
typedef struct {
  int64_t low;
  int64_t high;
} TwValueRange;

/* Remembers the ranges that it has found, for as long as the arena lives. */
typedef struct {
  TwArena *arena;
  GHashTable *known;
} TwValueRanges;

TwValueRange tw_value_range(TwValueRanges *ranges, const TwExpr *expr);
TwValueRange tw_value_range_add(TwValueRange a, TwValueRange b);
TwValueRange tw_value_range_multiply(TwValueRange a, TwValueRange b);
bool tw_value_range_fits(TwValueRange range, TwType type);
bool tw_value_fits(TwValueRanges *ranges, const TwExpr *expr, TwType type);
/* An integer type of `bytes` that holds all the values of each; unsigned if both kinds do. */
bool tw_find_holding_type(TwValueRanges *ranges, TwExprs exprs, int bytes, TwType *type);
bool tw_value_is_known(TwValueRanges *ranges, const TwExpr *expr, int64_t *value);

/* Whether a cast, a sum, a product or a left shift gives what it would in the whole numbers. */
bool tw_never_wraps(TwValueRanges *ranges, const TwExpr *expr);
/* What is inside the casts that change no value. */
const TwExpr *tw_peel_casts(TwValueRanges *ranges, const TwExpr *expr);
/* Whether it rounds down a division by 2 to a known power, by `>>` or by `/`. */
bool tw_is_right_shift(TwValueRanges *ranges, const TwExpr *expr, int *count);

/* An integer that is no index. */
static inline bool tw_is_integer_data(const TwExpr *expr) {
  return tw_type_is_integer(expr->type) && expr->type != TW_INDEX;
}

static inline bool tw_is_instruction(const TwExpr *expr, const char *name) {
  return expr->op == TW_OP_INSTRUCTION && g_str_equal(expr->callee, name);
}

/* `value`, wrapped to `type`, in each lane. */
const TwExpr *tw_constant_lanes(TwArena *arena, TwType type, int64_t value, int lanes);
/* `a op b`, with `b` in each lane of the type of `a`. */
const TwExpr *tw_with_constant(TwArena *arena, TwOp op, const TwExpr *a, int64_t b);
