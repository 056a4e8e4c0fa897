#include "core/passes/backend/addends.h"

#include "core/analysis/linear.h"
#include "core/passes/backend/narrowing.h"
#include "core/passes/backend/zip.h"

static bool is_uniform(const TwExpr *expr) {
  return expr->op == TW_OP_BROADCAST;
}

void tw_dot_add(TwDotSum *sum, const TwExpr *value, bool is_negative) {
  value = tw_cast(sum->arena, sum->type, value);
  if (sum->total)
    sum->total = tw_binary(sum->arena, is_negative ? TW_OP_SUB : TW_OP_ADD, sum->total, value);
  else
    sum->total = is_negative ? tw_unary(sum->arena, TW_OP_NEG, value) : value;
}

/* select(test, a * b, 0) is select(test, a, 0) * b, unless the select is lazy, and so guards b. */
static const TwExpr *mask_first_factor(const TwDotSum *sum, const TwExpr *expr) {
  const TwExpr *const *args = expr->args.at;
  for (int i = 1; expr->op == TW_OP_SELECT && !is_uniform(args[0]) && i < 3; i++) {
    int64_t other = 0;
    if (args[i]->op != TW_OP_MUL || !tw_value_is_known(sum->ranges, args[3 - i], &other) || other)
      continue;
    const TwExpr *const *factors = args[i]->args.at;
    bool is_reversed = is_uniform(factors[0]);
    TwExprs masked = tw_list_copy(sum->arena, expr->args);
    masked.at[i] = factors[is_reversed];
    return tw_binary(sum->arena, TW_OP_MUL, tw_expr_with_args(sum->arena, expr, masked),
                     factors[!is_reversed]);
  }
  return expr;
}

void tw_dot_collect(TwDotSum *sum, const TwExpr *expr, bool is_negative) {
  TwValueRanges *ranges = sum->ranges;
  int bytes = tw_type_size(sum->type);
  if (expr->op == TW_OP_CAST && tw_is_integer_data(expr->args.at[0]) &&
      tw_type_size(expr->args.at[0]->type) == bytes) {
    tw_dot_collect(sum, expr->args.at[0], is_negative);
    return;
  }
  if (expr->op == TW_OP_ADD || expr->op == TW_OP_SUB) {
    tw_dot_collect(sum, expr->args.at[0], is_negative);
    tw_dot_collect(sum, expr->args.at[1], is_negative != (expr->op == TW_OP_SUB));
    return;
  }
  expr = mask_first_factor(sum, expr);
  const TwExpr *inner = tw_peel_casts(ranges, expr);
  TwAddend addend = {expr,
                     {expr, tw_constant_lanes(sum->arena, TW_I8, 1, sum->lanes)},
                     .is_negative = is_negative};
  if (inner->op == TW_OP_MUL && (inner == expr || tw_never_wraps(ranges, inner))) {
    bool is_reversed = is_uniform(inner->args.at[0]);
    addend.factors[0] = inner->args.at[is_reversed];
    addend.factors[1] = inner->args.at[!is_reversed];
    addend.is_product = true;
  }
  TwType half;
  if (!is_uniform(expr) &&
      tw_find_holding_type(ranges, TW_EXPRS(addend.factors[0]), bytes / 2, &half))
    tw_append(sum->arena, &sum->addends, addend);
  else
    tw_dot_add(sum, expr, is_negative);
}

static const TwExpr *find_first_load(const TwExpr *expr) {
  const TwExpr *load = expr->op == TW_OP_LOAD && expr->lanes > 1 ? expr : NULL;
  for (int i = 0; !load && expr->lanes > 1 && i < expr->args.count; i++)
    load = find_first_load(expr->args.at[i]);
  return load;
}

static int compare_places(const void *a, const void *b, void *data) {
  int64_t first = ((const TwAddend *)a)->place;
  int64_t second = ((const TwAddend *)b)->place;
  return (first > second) - (first < second);
}

void tw_dot_sort(TwDotSum *sum) {
  const TwExpr *first = NULL;
  for (int i = 0; i < sum->addends.count; i++) {
    const TwExpr *load = find_first_load(sum->addends.at[i].factors[0]);
    first = i == 0 ? load : first;
    if (!load || load->tensor != first->tensor || load->args.count != 1 ||
        load->args.at[0]->op != TW_OP_RAMP ||
        !tw_linear_difference(sum->arena, load->args.at[0]->args.at[0],
                              first->args.at[0]->args.at[0], &sum->addends.at[i].place))
      return;
  }
  g_qsort_with_data(sum->addends.at, sum->addends.count, sizeof(TwAddend), compare_places, NULL);
}

const TwExpr *tw_dot_get_factor(const TwDotSum *sum, const TwAddend *addend, int side) {
  int64_t constant = 0;
  if (side == 0 || !addend->is_negative)
    return addend->factors[side];
  return tw_value_is_known(sum->ranges, addend->factors[1], &constant) && constant != INT64_MIN
             ? tw_constant_lanes(sum->arena, TW_I64, -constant, sum->lanes)
             : NULL;
}

/* One side of each term, as `type`; none unless all fit. */
static TwExprs narrow_side(const TwDotSum *sum, TwAddendGroup group, int side, TwType type) {
  TwExprs vectors = {0};
  for (int i = 0; i < group.count; i++) {
    const TwAddend *addend = &group.at[i];
    const TwExpr *wide = side != TW_WHOLE_TERM ? tw_dot_get_factor(sum, addend, side)
                         : addend->is_negative ? NULL
                                               : addend->value;
    const TwExpr *vector = wide ? tw_narrow_to(sum->ranges, wide, type) : NULL;
    if (!vector)
      return (TwExprs){0};
    tw_append(sum->arena, &vectors, vector);
  }
  return vectors;
}

const TwExpr *tw_dot_join(const TwDotSum *sum, TwAddendGroup group, int side, TwType type) {
  TwExprs vectors = narrow_side(sum, group, side, type);
  return vectors.count ? tw_zip_freely(sum->arena, vectors) : NULL;
}

const TwExpr *tw_dot_join_in(const TwDotSum *sum, TwAddendGroup group, int side, int bytes) {
  const TwExpr *joined = tw_dot_join(sum, group, side, tw_integer_type(bytes, false));
  return joined ? joined : tw_dot_join(sum, group, side, tw_integer_type(bytes, true));
}

/* No instruction interleaves across the whole of a 64-byte register, but widening does as well. */
static const TwExpr *shuffle_together(const TwDotSum *sum, TwExprs two) {
  TwArena *arena = sum->arena;
  TwType type = two.at[0]->type;
  int bytes = tw_type_size(type);
  if (bytes * sum->lanes < 32 || tw_zip_freely(arena, two))
    return tw_zip(arena, two.at[0], two.at[1]);
  TwType wide = tw_integer_type(2 * bytes, false);
  const TwExpr *halves[2];
  for (int i = 0; i < 2; i++)
    halves[i] = tw_cast(arena, wide, tw_cast(arena, tw_integer_type(bytes, false), two.at[i]));
  halves[1] =
      tw_binary(arena, TW_OP_SHL, halves[1], tw_constant_lanes(arena, wide, 8 * bytes, sum->lanes));
  return tw_reinterpret(arena, type, tw_binary(arena, TW_OP_BIT_OR, halves[0], halves[1]));
}

const TwExpr *tw_dot_pair(const TwDotSum *sum, TwAddendGroup pair, int side, TwType type) {
  int64_t constant = 0;
  bool is_widened = tw_type_size(type) > 1 &&
                    !tw_value_is_known(sum->ranges, pair.at[0].factors[side], &constant);
  TwExprs two = {0};
  for (int is_signed = 0; is_widened && !two.count && is_signed < 2; is_signed++)
    two = narrow_side(sum, pair, side, tw_integer_type(1, is_signed));
  /* Compilers do arithmetic on less than 8 bytes in scalar registers. */
  if (!two.count || (sum->lanes < 8 && !tw_op_is(two.at[0]->op, TW_OPS_MEMORY | TW_OPS_LANES)))
    two = narrow_side(sum, pair, side, type);
  return two.count ? tw_cast(sum->arena, type, shuffle_together(sum, two)) : NULL;
}
