#include "core/proof/sums.h"

static bool is_small(int64_t value) {
  return value > -(INT64_C(1) << 24) && value < INT64_C(1) << 24;
}

bool tw_is_small_constant(TwBindings fixed, const TwExpr *expr, int64_t *value) {
  return tw_expr_evaluate(expr, fixed, value) && is_small(*value) &&
         (*value >= 0 || expr->type != TW_U64);
}

/* Indices are taken apart as far as their factors stay small, so that no sum overflows. */
TwSum tw_sum_add(TwArena *arena, TwBindings fixed, TwSum sum, const TwExpr *expr, int64_t factor) {
  const TwExpr *const *args = expr->args.at;
  int64_t value;
  if (is_small(factor) && expr->args.count == 0 && tw_is_small_constant(fixed, expr, &value)) {
    sum.constant += factor * value;
    return sum;
  }
  if (expr->type == TW_INDEX && is_small(factor)) {
    if (expr->op == TW_OP_ADD || expr->op == TW_OP_SUB)
      return tw_sum_add(arena, fixed, tw_sum_add(arena, fixed, sum, args[0], factor), args[1],
                        expr->op == TW_OP_ADD ? factor : -factor);
    if (expr->op == TW_OP_NEG)
      return tw_sum_add(arena, fixed, sum, args[0], -factor);
    for (int i = 0; expr->op == TW_OP_MUL && i < 2; i++)
      if (tw_is_small_constant(fixed, args[1 - i], &value))
        return tw_sum_add(arena, fixed, sum, args[i], factor * value);
  }
  tw_append(arena, &sum.terms, (TwSummand){expr, factor});
  return sum;
}

TwSum tw_sum_scale_others(TwArena *arena, TwSum sum, int omitted, int64_t scale) {
  TwSum others = {.constant = sum.constant * scale};
  for (int i = 0; i < sum.terms.count; i++)
    if (i != omitted)
      tw_append(arena, &others.terms,
                (TwSummand){sum.terms.at[i].expr, sum.terms.at[i].factor * scale});
  return others;
}

bool tw_sum_is_small(TwSum sum) {
  for (int i = 0; i < sum.terms.count; i++)
    if (!is_small(sum.terms.at[i].factor))
      return false;
  return is_small(sum.constant);
}
