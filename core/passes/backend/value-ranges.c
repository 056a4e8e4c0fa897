#include "core/passes/backend/value-ranges.h"

static const TwValueRange UNKNOWN = {INT64_MIN, INT64_MAX};

static bool is_unknown(TwValueRange range) {
  return range.low == INT64_MIN;
}

static TwValueRange whole(TwType type) {
  if (tw_type_is_float(type) || tw_type_size(type) == 8)
    return UNKNOWN;
  return (TwValueRange){tw_type_lowest(type).i, tw_type_highest(type).i};
}

static TwValueRange join(TwValueRange a, TwValueRange b) {
  return (TwValueRange){MIN(a.low, b.low), MAX(a.high, b.high)};
}

bool tw_value_range_fits(TwValueRange range, TwType type) {
  return !is_unknown(range) && range.low >= tw_type_lowest(type).i &&
         range.high <= whole(type).high;
}

TwValueRange tw_value_range_add(TwValueRange a, TwValueRange b) {
  TwValueRange sum;
  bool is_lost = is_unknown(a) || is_unknown(b) || __builtin_add_overflow(a.low, b.low, &sum.low) ||
                 __builtin_add_overflow(a.high, b.high, &sum.high);
  return is_lost ? UNKNOWN : sum;
}

TwValueRange tw_value_range_multiply(TwValueRange a, TwValueRange b) {
  TwValueRange product = {INT64_MAX, INT64_MIN};
  for (int corner = 0; corner < 4; corner++) {
    int64_t value = 0;
    if (is_unknown(a) || is_unknown(b) ||
        __builtin_mul_overflow(corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low, &value))
      return UNKNOWN;
    product = join(product, (TwValueRange){value, value});
  }
  return product;
}

static TwValueRange negate(TwValueRange a) {
  return is_unknown(a) ? UNKNOWN : (TwValueRange){-a.high, -a.low};
}

static TwValueRange shift_down(TwValueRange a, TwValueRange count) {
  if (is_unknown(a))
    return UNKNOWN;
  return (TwValueRange){a.low >> (a.low < 0 ? count.low : count.high),
                        a.high >> (a.high < 0 ? count.high : count.low)};
}

/* A count is taken modulo the width. */
static TwValueRange range_of_count(TwValueRanges *ranges, const TwExpr *shift) {
  TwValueRange count = tw_value_range(ranges, shift->args.at[1]);
  int most = tw_types[shift->type].bits - 1;
  return count.low >= 0 && count.high <= most ? count : (TwValueRange){0, most};
}

static TwValueRange range_of_bits(TwOp op, TwValueRange a, TwValueRange b) {
  if (op == TW_OP_BIT_AND && (a.low >= 0 || b.low >= 0))
    return (TwValueRange){0, MIN(a.low >= 0 ? a.high : INT64_MAX, b.low >= 0 ? b.high : INT64_MAX)};
  if (a.low < 0 || b.low < 0)
    return UNKNOWN;
  return (TwValueRange){0, (int64_t)(UINT64_MAX >> __builtin_clzll(a.high | b.high | 1))};
}

static TwValueRange range_of_extreme(const TwExpr *expr, TwValueRange a, TwValueRange b) {
  if (expr->op == TW_OP_MAX)
    return is_unknown(a) || is_unknown(b) ? UNKNOWN
                                          : (TwValueRange){MAX(a.low, b.low), MAX(a.high, b.high)};
  if (expr->type == TW_U64 && is_unknown(a) != is_unknown(b))
    return (TwValueRange){0, is_unknown(a) ? b.high : a.high};
  return (TwValueRange){MIN(a.low, b.low), MIN(a.high, b.high)};
}

/* a * w + b * (k - w), for a weight w from 0 to k, lies between k * a and k * b. */
static TwValueRange range_of_blend(TwValueRanges *ranges, const TwExpr *sum) {
  for (int order = 0; order < 8; order++) {
    const TwExpr *first = tw_peel_casts(ranges, sum->args.at[order & 1]);
    const TwExpr *second = tw_peel_casts(ranges, sum->args.at[!(order & 1)]);
    if (first->op != TW_OP_MUL || second->op != TW_OP_MUL || !tw_never_wraps(ranges, first) ||
        !tw_never_wraps(ranges, second))
      break;
    const TwExpr *weight = tw_peel_casts(ranges, first->args.at[!(order & 2)]);
    const TwExpr *rest = tw_peel_casts(ranges, second->args.at[!(order & 4)]);
    TwValueRange weights = tw_value_range(ranges, weight);
    int64_t all = 0;
    if (rest->op == TW_OP_SUB && tw_value_is_known(ranges, rest->args.at[0], &all) &&
        weights.low >= 0 && weights.high <= all &&
        tw_expr_equal(tw_peel_casts(ranges, rest->args.at[1]), weight))
      return tw_value_range_multiply(join(tw_value_range(ranges, first->args.at[!!(order & 2)]),
                                          tw_value_range(ranges, second->args.at[!!(order & 4)])),
                                     (TwValueRange){all, all});
  }
  return UNKNOWN;
}

static TwValueRange range_of_binary(TwValueRanges *ranges, const TwExpr *expr, TwValueRange a) {
  TwValueRange b = tw_value_range(ranges, expr->args.at[1]);
  switch (expr->op) {
  case TW_OP_ADD: {
    TwValueRange blend = range_of_blend(ranges, expr);
    return is_unknown(blend) ? tw_value_range_add(a, b) : blend;
  }
  case TW_OP_SUB: return tw_value_range_add(a, negate(b));
  case TW_OP_MUL: return tw_value_range_multiply(a, b);
  case TW_OP_DIV:
    if (b.low <= 0 || is_unknown(a))
      return UNKNOWN;
    return (TwValueRange){a.low < 0 ? (a.low + 1) / b.low - 1 : 0, MAX(a.high, 0) / b.low};
  case TW_OP_MOD: return b.low > 0 ? (TwValueRange){0, b.high - 1} : UNKNOWN;
  case TW_OP_SHR:
    b = range_of_count(ranges, expr);
    return is_unknown(a) && expr->type == TW_U64 && b.low > 0
               ? (TwValueRange){0, (int64_t)(UINT64_MAX >> b.low)}
               : shift_down(a, b);
  case TW_OP_SHL:
    b = range_of_count(ranges, expr);
    return b.high == 63 ? UNKNOWN
                        : tw_value_range_multiply(
                              a, (TwValueRange){INT64_C(1) << b.low, INT64_C(1) << b.high});
  case TW_OP_MIN:
  case TW_OP_MAX: return range_of_extreme(expr, a, b);
  case TW_OP_INSTRUCTION: {
    int bits = tw_types[expr->type].bits;
    return tw_is_instruction(expr, "multiply_high")
               ? shift_down(tw_value_range_multiply(a, b), (TwValueRange){bits, bits})
               : UNKNOWN;
  }
  default: return tw_op_is(expr->op, TW_OPS_BITWISE) ? range_of_bits(expr->op, a, b) : UNKNOWN;
  }
}

/* Before the result is wrapped to its type. */
static TwValueRange exact_range(TwValueRanges *ranges, const TwExpr *expr) {
  const TwExpr *const *args = expr->args.at;
  if (expr->op == TW_OP_CONST)
    return (TwValueRange){expr->value.i, expr->value.i};
  if (expr->op == TW_OP_SELECT)
    return join(tw_value_range(ranges, args[1]), tw_value_range(ranges, args[2]));
  if (expr->args.count == 0 || expr->op == TW_OP_LOAD)
    return UNKNOWN;
  TwValueRange a = tw_value_range(ranges, args[0]);
  switch (expr->op) {
  case TW_OP_BROADCAST:
  case TW_OP_CAST: return a;
  case TW_OP_NEG: return negate(a);
  case TW_OP_POPCOUNT: return (TwValueRange){0, tw_types[expr->type].bits};
  case TW_OP_ABS: return is_unknown(a) ? UNKNOWN : (TwValueRange){0, MAX(-a.low, a.high)};
  default: return expr->args.count == 2 ? range_of_binary(ranges, expr, a) : UNKNOWN;
  }
}

TwValueRange tw_value_range(TwValueRanges *ranges, const TwExpr *expr) {
  if (!tw_is_integer_data(expr))
    return whole(expr->type);
  if (!ranges->known)
    ranges->known = tw_arena_adopt(ranges->arena, g_hash_table_new(NULL, NULL),
                                   (GDestroyNotify)g_hash_table_unref);
  const TwValueRange *known = g_hash_table_lookup(ranges->known, expr);
  if (known)
    return *known;
  TwValueRange range = exact_range(ranges, expr);
  range = tw_value_range_fits(range, expr->type) ? range : whole(expr->type);
  g_hash_table_insert(ranges->known, (void *)expr, tw_clone(ranges->arena, TwValueRange, &range));
  return range;
}

bool tw_value_fits(TwValueRanges *ranges, const TwExpr *expr, TwType type) {
  return tw_value_range_fits(tw_value_range(ranges, expr), type);
}

bool tw_find_holding_type(TwValueRanges *ranges, TwExprs exprs, int bytes, TwType *type) {
  TwValueRange all = {0, 0};
  for (int i = 0; i < exprs.count; i++)
    all = join(all, tw_value_range(ranges, exprs.at[i]));
  *type = tw_integer_type(bytes, all.low < 0);
  return tw_value_range_fits(all, *type);
}

bool tw_value_is_known(TwValueRanges *ranges, const TwExpr *expr, int64_t *value) {
  TwValueRange range = tw_value_range(ranges, expr);
  *value = range.low;
  return range.low == range.high;
}

bool tw_never_wraps(TwValueRanges *ranges, const TwExpr *expr) {
  return tw_value_range_fits(exact_range(ranges, expr), expr->type);
}

const TwExpr *tw_peel_casts(TwValueRanges *ranges, const TwExpr *expr) {
  while (expr->op == TW_OP_CAST && tw_is_integer_data(expr->args.at[0]) &&
         tw_never_wraps(ranges, expr))
    expr = expr->args.at[0];
  return expr;
}

bool tw_is_right_shift(TwValueRanges *ranges, const TwExpr *expr, int *count) {
  int64_t by = 0;
  if ((expr->op != TW_OP_SHR && expr->op != TW_OP_DIV) ||
      !tw_value_is_known(ranges, expr->args.at[1], &by))
    return false;
  if (expr->op == TW_OP_DIV && (by <= 0 || (by & (by - 1))))
    return false;
  *count =
      expr->op == TW_OP_DIV ? __builtin_ctzll(by) : (int)(by & (tw_types[expr->type].bits - 1));
  return true;
}

const TwExpr *tw_constant_lanes(TwArena *arena, TwType type, int64_t value, int lanes) {
  return tw_broadcast(arena, tw_cast_folded(arena, type, tw_int(arena, value)), lanes);
}

const TwExpr *tw_with_constant(TwArena *arena, TwOp op, const TwExpr *a, int64_t b) {
  return tw_binary(arena, op, a, tw_constant_lanes(arena, a->type, b, a->lanes));
}
