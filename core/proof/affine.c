/* Two mutually recursive translations: `convert` makes a piecewise quasi-affine function of an
 * integer, and `narrow` intersects a set with a condition. Both are given `where`, the points
 * that matter, which keeps the pieces few.
 *
 * Sums, min, max, select, and products and quotients by constants are exact. A product or
 * quotient with an operand of few values is exact too, with a piece for each value. Anything
 * else is an unknown, with what constraints are sure: for a table T of u8, A[T[i] + i] gives
 *
 *   [n, u] -> { [i] -> [u + i] : 0 <= u <= 255 }
 *
 * Equal expressions share their unknown, so a test on T[i] bounds the index. Types other than
 * TW_INDEX wrap: their value is exact where it fits, and an unknown elsewhere. An unknown only
 * adds points, so an empty set is still a proof, but a point may not be a real counterexample.
 * `is_inexact` records that. */
#include "core/proof/affine.h"

#include "core/ir/assumed.h"
#include "core/ir/products.h"
#include "core/proof/canonical.h"
#include "core/proof/size-products.h"
#include "core/proof/sums.h"
#include "core/proof/unknowns.h"

#include <isl/id.h>

enum {
  MAX_CASES = 64,          /* values of a factor or a divisor that are taken one by one */
  MAX_PIECES = 4,          /* of a function, before those that cannot occur are looked for */
  MAX_WRAPPING_PIECES = 2, /* with more, all of a value that may wrap is an unknown */
  MAX_NESTED_DIVISIONS = 8,
  MAX_ASSUMED_CASES = 8,
  MAX_SIZE_BITS = 48 /* no memory holds a longer dimension */
};

/* Equal to `expr` in `where`, which is kept. */
static isl_pw_aff *convert(TwAffine *affine, const TwExpr *expr, isl_set *where);

/* Once the budget is spent, a search through cases must stop by itself. */
static bool has_failed(const TwAffine *affine) {
  return isl_ctx_last_error(affine->ctx) != isl_error_none;
}

static TwSum add_term(const TwAffine *affine, TwSum sum, const TwExpr *expr, int64_t factor) {
  return tw_sum_add(affine->arena, affine->fixed, sum, expr, factor);
}

static int find_var(TwVars vars, const TwExpr *expr) {
  for (int i = vars.count - 1; expr->op == TW_OP_VAR && i >= 0; i--)
    if (vars.at[i] == expr->var)
      return i;
  return -1;
}

static isl_pw_aff *constant(isl_set *where, isl_val *value) {
  return isl_pw_aff_from_aff(isl_aff_val_on_domain_space(isl_set_get_space(where), value));
}

static isl_val *number(const TwAffine *affine, int64_t value) {
  return isl_val_int_from_si(affine->ctx, value);
}

static isl_pw_aff *prune(isl_pw_aff *value, isl_set *where) {
  if (isl_pw_aff_n_piece(value) <= MAX_PIECES)
    return value;
  return isl_pw_aff_gist(value, isl_set_copy(where));
}

static isl_pw_aff *parameter(isl_set *where, isl_id *id) {
  return isl_pw_aff_param_on_domain_id(isl_set_universe(isl_set_get_space(where)), id);
}

/* If no value meets the test, the datum cannot be read, and the function is defined nowhere. */
static isl_pw_aff *restrict_to_assumed(TwAffine *affine, isl_pw_aff *value, const TwExpr *datum,
                                       isl_set *where) {
  TwDataAssumptions all = affine->assumed;
  const TwExpr *test = tw_find_assumed(affine->arena, all, datum);
  if (!test)
    return value;
  /* The test names the datum again, and perhaps scalars. */
  affine->assumed = datum->op == TW_OP_LOAD ? tw_list_scalar_assumptions(affine->arena, all)
                                            : (TwDataAssumptions){0};
  isl_set *allowed =
      tw_affine_narrow(affine, isl_set_universe(isl_set_get_space(where)), test, true);
  affine->assumed = all;
  return isl_pw_aff_intersect_domain(value, allowed);
}

static isl_pw_aff *unknown(TwAffine *affine, const TwExpr *expr, isl_set *where) {
  const TwExpr *key = tw_canonical(affine->arena, expr);
  int index = 0;
  while (index < affine->unknowns.count && !tw_expr_equal(affine->unknowns.at[index], key))
    index++;
  if (index == affine->unknowns.count)
    tw_append(affine->arena, &affine->unknowns, key);
  affine->is_inexact |= expr->op != TW_OP_LOAD && expr->op != TW_OP_VAR && expr->type != TW_BOOL;
  isl_id *id = isl_id_alloc(affine->ctx, "unknown", (void *)affine->unknowns.at[index]);
  return restrict_to_assumed(affine, tw_unknown_restrict(parameter(where, id), expr), expr, where);
}

/* Where `type` cannot hold `exact`, or NULL if that is nowhere in `where`. Both are kept. */
static isl_set *find_overflow(TwAffine *affine, TwType type, isl_pw_aff *exact, isl_set *where) {
  isl_pw_aff *low =
      tw_constant_like(exact, tw_val_from_value(affine->ctx, type, tw_type_lowest(type)));
  isl_pw_aff *high =
      tw_constant_like(exact, tw_val_from_value(affine->ctx, type, tw_type_highest(type)));
  isl_set *overflow = isl_set_union(isl_pw_aff_lt_set(isl_pw_aff_copy(exact), low),
                                    isl_pw_aff_gt_set(isl_pw_aff_copy(exact), high));
  isl_set *real = isl_set_copy(where);
  for (int i = 0; i < affine->sizes.count; i++)
    real = isl_set_upper_bound_val(real, isl_dim_param, i,
                                   number(affine, INT64_C(1) << MAX_SIZE_BITS));
  for (int i = affine->sizes.count; i < isl_set_dim(real, isl_dim_param); i++)
    if (tw_parameter_is_product(real, i))
      real = isl_set_upper_bound_val(real, isl_dim_param, i,
                                     number(affine, INT64_C(1) << TW_PRODUCT_BITS));
  return tw_set_is_empty(isl_set_intersect(real, isl_set_copy(overflow))) ? isl_set_free(overflow)
                                                                          : overflow;
}

/* `exact` where the type of `expr` holds it, and an unknown where it wraps. */
static isl_pw_aff *wrap(TwAffine *affine, const TwExpr *expr, isl_pw_aff *exact, isl_set *where) {
  bool is_from_u64 = expr->op == TW_OP_CAST && expr->args.at[0]->type == TW_U64;
  if (expr->type == TW_INDEX && !is_from_u64)
    return exact;
  isl_set *overflow = find_overflow(affine, expr->type, exact, where);
  if (!overflow)
    return has_failed(affine) ? isl_pw_aff_free(exact) : exact;
  if (affine->wraps_exactly) {
    isl_set_free(overflow);
    isl_val *lowest = tw_val_from_value(affine->ctx, expr->type, tw_type_lowest(expr->type));
    exact = isl_pw_aff_add_constant_val(exact, isl_val_neg(isl_val_copy(lowest)));
    exact = isl_pw_aff_mod_val(exact, isl_val_2exp(number(affine, tw_types[expr->type].bits)));
    return isl_pw_aff_add_constant_val(exact, lowest);
  }
  if (tw_expr_needs_data(expr) ? isl_pw_aff_n_piece(exact) > MAX_WRAPPING_PIECES
                               : isl_pw_aff_dim(exact, isl_dim_param) > affine->sizes.count + 1) {
    isl_pw_aff_free(exact);
    isl_set_free(overflow);
    return unknown(affine, expr, where);
  }
  exact = isl_pw_aff_subtract_domain(exact, isl_set_copy(overflow));
  return isl_pw_aff_union_add(exact,
                              isl_pw_aff_intersect_domain(unknown(affine, expr, where), overflow));
}

static bool may_wrap(TwAffine *affine, const TwExpr *expr, isl_pw_aff *a, isl_pw_aff *b,
                     isl_set *where) {
  if (expr->type == TW_INDEX || (expr->op != TW_OP_MUL && expr->op != TW_OP_DIV))
    return false;
  g_autoptr(isl_pw_aff) exact = tw_unknown_restrict_binary(
      parameter(where, isl_id_alloc(affine->ctx, "exact", NULL)), expr->op, a, b, where);
  g_autoptr(isl_set) overflow = find_overflow(affine, expr->type, exact, where);
  return overflow != NULL;
}

static isl_pw_aff *choose(TwAffine *affine, const TwExpr *test, const TwExpr *yes, const TwExpr *no,
                          isl_set *where) {
  isl_pw_aff *sides[2];
  for (int truth = 0; truth < 2; truth++) {
    isl_set *side = tw_affine_narrow(affine, isl_set_copy(where), test, truth);
    isl_pw_aff *value = convert(affine, truth ? yes : no, side);
    sides[truth] = isl_pw_aff_intersect_domain(value, side);
  }
  return isl_pw_aff_union_add(sides[0], sides[1]);
}

/* `a op b` for a constant b, before it wraps. */
static isl_pw_aff *apply_constant(TwOp op, isl_pw_aff *a, isl_val *b) {
  if (op == TW_OP_MUL || isl_val_is_zero(b) == isl_bool_true)
    return isl_pw_aff_scale_val(a, b);
  isl_pw_aff *quotient = isl_pw_aff_copy(a);
  if (isl_val_is_neg(b) == isl_bool_true)
    quotient = isl_pw_aff_neg(quotient);
  quotient = isl_pw_aff_floor(isl_pw_aff_scale_down_val(quotient, isl_val_abs(isl_val_copy(b))));
  if (op == TW_OP_MOD || op == TW_OP_REM)
    return isl_pw_aff_sub(a, isl_pw_aff_scale_val(quotient, b));
  isl_pw_aff_free(a);
  isl_val_free(b);
  return quotient;
}

/* How many values `value` has in `where`, from `*first` on; above MAX_CASES if they are many. */
static int64_t count_cases(isl_pw_aff *value, isl_set *where, int64_t *first) {
  g_autoptr(isl_val) low = NULL;
  g_autoptr(isl_val) high = NULL;
  tw_find_range(value, where, &low, &high);
  *first = 0;
  if (isl_val_is_nan(low) == isl_bool_true)
    return 1;
  if (isl_val_is_int(low) != isl_bool_true || isl_val_is_int(high) != isl_bool_true ||
      isl_val_cmp_si(low, INT32_MIN) < 0 || isl_val_cmp_si(high, INT32_MAX) > 0)
    return MAX_CASES + 1;
  *first = isl_val_get_num_si(low);
  return isl_val_get_num_si(high) - *first + 1;
}

/* A product or quotient is affine for each value of one operand. False if both have many. */
static bool split_cases(TwAffine *affine, TwOp op, isl_pw_aff *a, isl_pw_aff *b, isl_set *where,
                        isl_pw_aff **result) {
  int64_t first, other_first;
  int64_t count = count_cases(b, where, &first);
  if (op == TW_OP_MUL && count > 1 && count_cases(a, where, &other_first) < count)
    return split_cases(affine, op, b, a, where, result);
  if (count > MAX_CASES)
    return false;
  for (int64_t value = first; value < first + count; value++) {
    isl_pw_aff *piece = apply_constant(op, isl_pw_aff_copy(a), number(affine, value));
    piece = isl_pw_aff_intersect_domain(
        piece, tw_where_between(b, number(affine, value), number(affine, value)));
    *result = value == first ? piece : isl_pw_aff_union_add(*result, piece);
  }
  return true;
}

static int count_nested_divisions(const TwExpr *expr) {
  int most = 0;
  for (int i = 0; expr->op != TW_OP_LOAD && i < expr->args.count; i++) {
    int count = count_nested_divisions(expr->args.at[i]);
    most = MAX(most, count);
  }
  return most + (tw_op_is(expr->op, TW_OPS_DIVISION) || expr->op == TW_OP_SHR);
}

/* isl's numbers grow with each nested division, and its budget does not count their length. */
static isl_pw_aff *convert_operand(TwAffine *affine, const TwExpr *expr, isl_set *where) {
  return count_nested_divisions(expr) > MAX_NESTED_DIVISIONS ? unknown(affine, expr, where)
                                                             : convert(affine, expr, where);
}

static isl_pw_aff *convert_product_of_sizes(TwAffine *affine, const TwExpr *expr, isl_set *where) {
  const TwExpr *sum = tw_distribute_product(affine->arena, expr);
  if (sum)
    return convert(affine, sum, where);
  if (tw_exprs_find(affine->products, expr) < 0)
    tw_append(affine->arena, &affine->products, expr);
  affine->is_inexact = true;
  return tw_product_parameter(affine->arena, expr, where);
}

/* i64(H) * i64(W) as H * W, or NULL if it is not arithmetic on indices alone. */
static const TwExpr *to_index_product(TwArena *arena, const TwExpr *expr) {
  if (expr->type != TW_I64)
    return NULL;
  if (expr->op == TW_OP_CONST)
    return tw_int(arena, expr->value.i);
  if (expr->op == TW_OP_CAST)
    return expr->args.at[0]->type == TW_INDEX ? expr->args.at[0] : NULL;
  if (expr->args.count != 2 ||
      !tw_op_is(expr->op, TW_OPS_ARITHMETIC | TW_OPS_DIVISION | TW_OPS_EXTREME))
    return NULL;
  const TwExpr *a = to_index_product(arena, expr->args.at[0]);
  const TwExpr *b = to_index_product(arena, expr->args.at[1]);
  return a && b ? tw_binary(arena, expr->op, a, b) : NULL;
}

/* A product that has been met as an index does not wrap as a value either. */
static const TwExpr *find_met_product(const TwAffine *affine, const TwExpr *expr) {
  const TwExpr *product = affine->products.count > 0 ? to_index_product(affine->arena, expr) : NULL;
  for (int i = 0; product && i < affine->products.count; i++)
    if (tw_same_canonical(affine->arena, product, affine->products.at[i]))
      return product;
  return NULL;
}

static isl_pw_aff *convert_nonlinear(TwAffine *affine, const TwExpr *expr, isl_set *where) {
  TwOp op = expr->op;
  bool is_shift = tw_op_is(op, TW_OPS_SHIFT);
  bool is_arithmetic = op == TW_OP_MUL || tw_op_is(op, TW_OPS_DIVISION);
  const TwExpr *met = find_met_product(affine, expr);
  if (met)
    return convert(affine, met, where);
  TwValue known;
  /* A constant factor may stand on either side. */
  int second = !((op == TW_OP_MUL || op == TW_OP_BIT_AND) &&
                 tw_expr_evaluate(expr->args.at[0], affine->fixed, &known.i));
  g_autoptr(isl_pw_aff) a = convert_operand(affine, expr->args.at[1 - second], where);
  if ((is_shift || is_arithmetic) &&
      tw_expr_evaluate(expr->args.at[second], affine->fixed, &known.i)) {
    isl_val *b = is_shift
                     ? isl_val_2exp(number(affine, known.i & (8 * tw_type_size(expr->type) - 1)))
                     : tw_val_from_value(affine->ctx, expr->type, known);
    op = op == TW_OP_SHL ? TW_OP_MUL : op == TW_OP_SHR ? TW_OP_DIV : op;
    return wrap(affine, expr, apply_constant(op, g_steal_pointer(&a), b), where);
  }
  if (op == TW_OP_BIT_AND && affine->wraps_exactly &&
      tw_is_small_constant(affine->fixed, expr->args.at[second], &known.i) && known.i >= 0 &&
      !(known.i & (known.i + 1)))
    return apply_constant(TW_OP_MOD, g_steal_pointer(&a), number(affine, known.i + 1));
  g_autoptr(isl_pw_aff) b = convert(affine, expr->args.at[second], where);
  isl_pw_aff *result = NULL;
  if (is_arithmetic && split_cases(affine, op, a, b, where, &result))
    return wrap(affine, expr, result, where);
  if (is_arithmetic && tw_is_of_sizes(affine->sizes, expr))
    return convert_product_of_sizes(affine, expr, where);
  if (expr->type == TW_INDEX && !affine->not_affine)
    affine->not_affine = expr;
  result = unknown(affine, expr, where);
  if (may_wrap(affine, expr, a, b, where))
    return result;
  return tw_unknown_restrict_binary(result, op, a, b, where);
}

static bool is_integral(const TwExpr *expr) {
  return !tw_type_is_float(expr->type);
}

static bool is_condition(const TwExpr *expr) {
  if (expr->op == TW_OP_CAST)
    return expr->type == TW_BOOL && is_integral(expr->args.at[0]);
  return tw_op_is(expr->op, TW_OPS_LOGIC) ||
         (tw_op_is_comparison(expr->op) && is_integral(expr->args.at[0]));
}

static isl_pw_aff *convert_term(TwAffine *affine, const TwExpr *expr, isl_set *where) {
  const TwExpr *const *args = expr->args.at;
  TwValue value;
  if (tw_expr_evaluate(expr, affine->fixed, &value.i))
    return constant(where, tw_val_from_value(affine->ctx, expr->type, value));
  if (is_condition(expr))
    return choose(affine, expr, tw_int(affine->arena, 1), tw_int(affine->arena, 0), where);
  if (expr->op == TW_OP_SELECT)
    return choose(affine, args[0], args[1], args[2], where);
  if (expr->op == TW_OP_VAR || expr->op == TW_OP_LOAD || !is_integral(args[0]))
    return unknown(affine, expr, where);
  if (expr->op == TW_OP_MUL ||
      (expr->args.count == 2 &&
       tw_op_is(expr->op, TW_OPS_DIVISION | TW_OPS_BITWISE | TW_OPS_SHIFT)))
    return convert_nonlinear(affine, expr, where);
  isl_pw_aff *a = convert(affine, args[0], where);
  switch (expr->op) {
  case TW_OP_MIN: return prune(isl_pw_aff_min(a, convert(affine, args[1], where)), where);
  case TW_OP_MAX: return prune(isl_pw_aff_max(a, convert(affine, args[1], where)), where);
  case TW_OP_ADD: a = isl_pw_aff_add(a, convert(affine, args[1], where)); break;
  case TW_OP_SUB: a = isl_pw_aff_sub(a, convert(affine, args[1], where)); break;
  case TW_OP_NEG: a = isl_pw_aff_neg(a); break;
  case TW_OP_ABS: {
    isl_pw_aff *negated = isl_pw_aff_neg(isl_pw_aff_copy(a));
    a = isl_pw_aff_max(a, negated);
    break;
  }
  case TW_OP_BIT_NOT: a = isl_pw_aff_add_constant_val(isl_pw_aff_neg(a), number(affine, -1)); break;
  case TW_OP_CAST:
    if (args[0]->type == TW_INDEX && expr->type == TW_I64)
      return a;
    break;
  default: isl_pw_aff_free(a); return unknown(affine, expr, where);
  }
  return wrap(affine, expr, a, where);
}

static isl_pw_aff *convert_sum(TwAffine *affine, TwSum sum, isl_set *where) {
  isl_aff *linear =
      isl_aff_val_on_domain_space(isl_set_get_space(where), number(affine, sum.constant));
  isl_pw_aff *rest = NULL;
  bool has_rest = false;
  for (int i = 0; i < sum.terms.count; i++) {
    TwSummand term = sum.terms.at[i];
    isl_val *factor = number(affine, term.factor);
    int loop = find_var(affine->loops, term.expr), size = find_var(affine->sizes, term.expr);
    if (loop >= 0) {
      linear = isl_aff_add_coefficient_val(linear, isl_dim_in, loop, factor);
    } else if (size >= 0) {
      linear = isl_aff_add_coefficient_val(linear, isl_dim_param, size, factor);
    } else {
      isl_pw_aff *value = isl_pw_aff_scale_val(convert_term(affine, term.expr, where), factor);
      rest = has_rest ? prune(isl_pw_aff_add(rest, value), where) : value;
      has_rest = true;
    }
  }
  return has_rest ? isl_pw_aff_add(isl_pw_aff_from_aff(linear), rest) : isl_pw_aff_from_aff(linear);
}

static isl_pw_aff *convert(TwAffine *affine, const TwExpr *expr, isl_set *where) {
  g_assert(is_integral(expr));
  if (!where || has_failed(affine))
    return NULL;
  return convert_sum(affine, add_term(affine, (TwSum){0}, expr, 1), where);
}

static isl_set *unite(isl_set *a, isl_set *b) {
  return tw_set_coalesce(isl_set_union(a, b));
}

/* Where sum >= 0. Minimums and quotients are multiplied out, so that the bound of a short tile
 * gives two plain constraints and not two cases. */
static isl_set *narrow_to_nonnegative(TwAffine *affine, isl_set *where, TwSum sum) {
  if (!where || has_failed(affine))
    return isl_set_free(where);
  if (tw_set_is_plainly_empty(where))
    return where;
  for (int i = 0; i < sum.terms.count; i++) {
    const TwExpr *expr = sum.terms.at[i].expr;
    const TwExpr *const *args = expr->args.at;
    int64_t factor = sum.terms.at[i].factor, divisor;
    if (expr->op == TW_OP_MIN || expr->op == TW_OP_MAX) {
      TwSum others = tw_sum_scale_others(affine->arena, sum, i, 1);
      TwSum a = add_term(affine, others, args[0], factor);
      TwSum b = add_term(affine, others, args[1], factor);
      if ((expr->op == TW_OP_MIN) == (factor > 0))
        return narrow_to_nonnegative(affine, narrow_to_nonnegative(affine, where, a), b);
      isl_set *first = narrow_to_nonnegative(affine, isl_set_copy(where), a);
      return unite(first, narrow_to_nonnegative(affine, where, b));
    }
    if ((expr->op == TW_OP_DIV || expr->op == TW_OP_QUOT) && ABS(factor) == 1 &&
        tw_is_small_constant(affine->fixed, args[1], &divisor) && divisor > 0 &&
        tw_sum_is_small(sum)) {
      TwSum scaled =
          add_term(affine, tw_sum_scale_others(affine->arena, sum, i, divisor), args[0], factor);
      scaled.constant += factor < 0 ? divisor - 1 : 0;
      return narrow_to_nonnegative(affine, where, scaled);
    }
  }
  isl_set *holds = isl_pw_aff_nonneg_set(convert_sum(affine, sum, where));
  bool has_cases = isl_set_n_basic_set(holds) > 1;
  where = tw_set_intersect(where, holds);
  return has_cases ? tw_set_coalesce(where) : where;
}

/* Where a + gap <= b. */
static isl_set *narrow_to_order(TwAffine *affine, isl_set *where, const TwExpr *a, int gap,
                                const TwExpr *b) {
  TwSum sum = add_term(affine, add_term(affine, (TwSum){.constant = -gap}, b, 1), a, -1);
  return narrow_to_nonnegative(affine, where, sum);
}

static isl_set *narrow_to_equality(TwAffine *affine, isl_set *where, const TwExpr *a,
                                   const TwExpr *b, bool truth) {
  if (truth)
    return narrow_to_order(affine, narrow_to_order(affine, where, a, 0, b), b, 0, a);
  isl_set *less = narrow_to_order(affine, isl_set_copy(where), a, 1, b);
  return unite(less, narrow_to_order(affine, where, b, 1, a));
}

isl_set *tw_affine_narrow(TwAffine *affine, isl_set *where, const TwExpr *condition, bool truth) {
  if (!condition)
    condition = tw_bool(affine->arena, true);
  if (!is_condition(condition)) {
    const TwExpr *zero = tw_int(affine->arena, 0);
    return truth ? narrow_to_order(affine, where, zero, 1, condition)
                 : narrow_to_order(affine, where, condition, 0, zero);
  }
  const TwExpr *a = condition->args.at[0], *b = condition->args.at[condition->args.count - 1];
  switch (condition->op) {
  case TW_OP_NOT: return tw_affine_narrow(affine, where, a, !truth);
  case TW_OP_CAST: return narrow_to_equality(affine, where, a, tw_int(affine->arena, 0), !truth);
  case TW_OP_EQ: return narrow_to_equality(affine, where, a, b, truth);
  case TW_OP_NE: return narrow_to_equality(affine, where, a, b, !truth);
  case TW_OP_LT: return narrow_to_order(affine, where, truth ? a : b, truth, truth ? b : a);
  case TW_OP_LE: return narrow_to_order(affine, where, truth ? a : b, !truth, truth ? b : a);
  case TW_OP_GT: return narrow_to_order(affine, where, truth ? b : a, truth, truth ? a : b);
  case TW_OP_GE: return narrow_to_order(affine, where, truth ? b : a, !truth, truth ? a : b);
  default: break;
  }
  if ((condition->op == TW_OP_AND) == truth)
    return tw_affine_narrow(affine, tw_affine_narrow(affine, where, a, truth), b, truth);
  isl_set *first = tw_affine_narrow(affine, isl_set_copy(where), a, truth);
  return unite(first, tw_affine_narrow(affine, where, b, truth));
}

isl_set *tw_affine_start(TwAffine *affine, TwExprs assumptions) {
  TwVars sizes = affine->sizes;
  isl_space *space = isl_space_set_alloc(affine->ctx, sizes.count, 0);
  for (int i = 0; i < sizes.count; i++)
    space = isl_space_set_dim_id(space, isl_dim_param, i,
                                 isl_id_alloc(affine->ctx, sizes.at[i]->name, (void *)sizes.at[i]));
  isl_set *where = isl_set_universe(space);
  for (int i = 0; i < sizes.count; i++)
    where = isl_set_lower_bound_si(where, isl_dim_param, i, 0);
  g_autoptr(isl_set) any = isl_set_copy(where);
  for (int i = 0; i < assumptions.count; i++) {
    g_autoptr(isl_set) holds = tw_affine_narrow(affine, isl_set_copy(any), assumptions.at[i], true);
    if (isl_set_n_basic_set(holds) * isl_set_n_basic_set(where) <= MAX_ASSUMED_CASES)
      where = tw_set_intersect(where, g_steal_pointer(&holds));
  }
  return tw_affine_drop_unknowns(affine, where);
}

isl_set *tw_affine_enter_loop(TwAffine *affine, isl_set *where, const TwVar *var,
                              const TwExpr *begin, const TwExpr *end) {
  tw_append(affine->arena, &affine->loops, var);
  const TwExpr *value = tw_var(affine->arena, var);
  where = isl_set_add_dims(where, isl_dim_set, 1);
  g_assert(!where || isl_set_dim(where, isl_dim_set) == affine->loops.count);
  return narrow_to_order(affine, narrow_to_order(affine, where, begin, 0, value), value, 1, end);
}

isl_set *tw_affine_enter_axes(TwAffine *affine, isl_set *where, TwAxes axes) {
  for (int i = 0; i < axes.count; i++)
    where = tw_affine_enter_loop(affine, where, axes.at[i].var, tw_int(affine->arena, 0),
                                 axes.at[i].extent);
  return where;
}

isl_map *tw_affine_map(TwAffine *affine, isl_set *where, TwExprs exprs) {
  isl_map *map = isl_map_from_domain(isl_set_copy(where));
  for (int i = 0; i < exprs.count; i++) {
    isl_map *value = isl_map_from_pw_aff(convert(affine, exprs.at[i], where));
    bool has_cases = isl_map_n_basic_map(value) > 1;
    map = isl_map_flat_range_product(map, value);
    if (has_cases)
      map = isl_set_unwrap(tw_set_coalesce(isl_map_wrap(map)));
  }
  isl_set_free(where);
  return map;
}

isl_set *tw_affine_drop_unknowns(const TwAffine *affine, isl_set *where) {
  int count = isl_set_dim(where, isl_dim_param);
  for (int i = count - 1; i >= affine->sizes.count; i--)
    if (!tw_parameter_is_product(where, i))
      where = isl_set_project_out(where, isl_dim_param, i, 1);
  return isl_set_dim(where, isl_dim_param) < count ? tw_set_coalesce(where) : where;
}
