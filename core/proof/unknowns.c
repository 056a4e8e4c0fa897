/* Constraints on unknowns. Each must hold for all data, and may be as loose as it likes. A load
 * lies in its type, or between the extremes of its table. A float that becomes an integer is
 * bounded by interval arithmetic, so i32(clamp(x, 0, 9)) lies in [0, 9], even for a NaN. A
 * binary operation gets linear facts about its operands and result, such as 0 <= a % b < b where
 * b > 0. */
#include "core/proof/unknowns.h"

#include "core/ir/equal.h"

#include <math.h>

/* The values of a float that are not NaN, and whether it may be NaN too. */
typedef struct {
  double low, high;
  bool maybe_nan;
} Interval;

static const Interval ANY_FLOAT = {-INFINITY, INFINITY, true};

static Interval join(Interval a, Interval b) {
  return (Interval){fmin(a.low, b.low), fmax(a.high, b.high), a.maybe_nan || b.maybe_nan};
}

static double apply(const TwExpr *expr, double a, double b) {
  return tw_op_apply(expr->op, expr->type, (TwValue){.f = a}, (TwValue){.f = b}).f;
}

/* With a NaN, min and max may give the other operand, whatever it is. */
static Interval extremum_interval(const TwExpr *expr, Interval a, Interval b) {
  Interval result = {apply(expr, a.low, b.low), apply(expr, a.high, b.high),
                     a.maybe_nan || b.maybe_nan};
  if (a.maybe_nan)
    result = join(result, b);
  return b.maybe_nan ? join(result, a) : result;
}

/* A product is rounded outwards by a whole step, since it may fuse with an addition. */
static Interval arithmetic_interval(const TwExpr *expr, Interval a, Interval b) {
  if (!isfinite(a.low) || !isfinite(a.high) || !isfinite(b.low) || !isfinite(b.high))
    return ANY_FLOAT;
  /* No type gets less room than f32, so that an index is bounded alike in either precision. */
  double slack_ratio = fmax(tw_types[expr->type].format.epsilon, FLT_EPSILON);
  Interval result = {INFINITY, -INFINITY, a.maybe_nan || b.maybe_nan};
  for (int corner = 0; corner < 4; corner++) {
    double value = apply(expr, corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low);
    double slack = expr->op == TW_OP_MUL ? fabs(value) * slack_ratio : 0;
    result = join(result, (Interval){value - slack, value + slack, false});
  }
  return result;
}

static Interval float_interval(const TwExpr *expr);

static Interval cast_interval(const TwExpr *expr) {
  TwType from = expr->args.at[0]->type;
  TwValue low = tw_type_lowest(from), high = tw_type_highest(from);
  Interval inner = {0};
  if (tw_type_is_float(from)) {
    inner = float_interval(expr->args.at[0]);
    low.f = inner.low;
    high.f = inner.high;
  }
  return (Interval){tw_value_cast(from, expr->type, low).f, tw_value_cast(from, expr->type, high).f,
                    inner.maybe_nan};
}

static Interval float_interval(const TwExpr *expr) {
  const TwExpr *const *args = expr->args.at;
  switch (expr->op) {
  case TW_OP_CONST:
    return isnan(expr->value.f) ? ANY_FLOAT : (Interval){expr->value.f, expr->value.f, false};
  case TW_OP_CAST: return cast_interval(expr);
  case TW_OP_SELECT: return join(float_interval(args[1]), float_interval(args[2]));
  case TW_OP_MIN:
  case TW_OP_MAX: return extremum_interval(expr, float_interval(args[0]), float_interval(args[1]));
  case TW_OP_ADD:
  case TW_OP_SUB:
  case TW_OP_MUL:
    return arithmetic_interval(expr, float_interval(args[0]), float_interval(args[1]));
  case TW_OP_ABS: {
    Interval a = float_interval(args[0]);
    return (Interval){0, fmax(fabs(a.low), fabs(a.high)), a.maybe_nan};
  }
  default:
    if (!tw_op_is(expr->op, TW_OPS_ROUNDING))
      return ANY_FLOAT;
    Interval a = float_interval(args[0]);
    return (Interval){apply(expr, a.low, 0), apply(expr, a.high, 0), a.maybe_nan};
  }
}

static void find_table_range(const TwTensor *table, TwValue *low, TwValue *high) {
  for (int64_t i = 0, count = tw_table_count(table); i < count; i++) {
    TwValue value = tw_value_load(table->type, table->data, i);
    *low = i ? tw_op_apply(TW_OP_MIN, table->type, *low, value) : value;
    *high = i ? tw_op_apply(TW_OP_MAX, table->type, *high, value) : value;
  }
}

static void find_truncated_range(const TwExpr *cast, TwValue *low, TwValue *high) {
  const TwExpr *operand = cast->args.at[0];
  Interval range = float_interval(operand);
  if (range.maybe_nan)
    range = join(range, (Interval){0, 0, false});
  *low = tw_value_cast(operand->type, cast->type, (TwValue){.f = range.low});
  *high = tw_value_cast(operand->type, cast->type, (TwValue){.f = range.high});
}

isl_pw_aff *tw_unknown_restrict(isl_pw_aff *unknown, const TwExpr *expr) {
  if (!unknown)
    return NULL;
  TwValue low = tw_type_lowest(expr->type), high = tw_type_highest(expr->type);
  if (expr->op == TW_OP_LOAD) {
    /* Each read of a copy is shown to find an element of the table. */
    const TwTensor *tensor = expr->tensor->holds ? expr->tensor->holds : expr->tensor;
    if (tensor->data && tensor->type != TW_BOOL)
      find_table_range(tensor, &low, &high);
  } else if (expr->op == TW_OP_CAST && expr->type != TW_BOOL &&
             tw_type_is_float(expr->args.at[0]->type)) {
    find_truncated_range(expr, &low, &high);
  }
  isl_ctx *ctx = isl_pw_aff_get_ctx(unknown);
  isl_set *allowed = tw_where_between(unknown, tw_val_from_value(ctx, expr->type, low),
                                      tw_val_from_value(ctx, expr->type, high));
  return isl_pw_aff_intersect_domain(unknown, allowed);
}

static isl_set *product_facts(isl_pw_aff *result, isl_pw_aff *a, isl_pw_aff *b, isl_set *where) {
  isl_ctx *ctx = isl_pw_aff_get_ctx(result);
  isl_val *ends[2][2];
  tw_find_range(a, where, &ends[0][0], &ends[0][1]);
  tw_find_range(b, where, &ends[1][0], &ends[1][1]);
  isl_val *low = isl_val_infty(ctx), *high = isl_val_neginfty(ctx);
  for (int corner = 0; corner < 4; corner++) {
    isl_val *product =
        isl_val_mul(isl_val_copy(ends[0][corner & 1]), isl_val_copy(ends[1][corner >> 1]));
    low = isl_val_min(low, isl_val_copy(product));
    high = isl_val_max(high, product);
  }
  bool is_natural = isl_val_is_nonneg(ends[0][0]) == isl_bool_true &&
                    isl_val_is_nonneg(ends[1][0]) == isl_bool_true;
  for (int i = 0; i < 4; i++)
    isl_val_free(ends[i & 1][i >> 1]);
  if (isl_val_is_int(low) == isl_bool_true && isl_val_is_int(high) == isl_bool_true)
    return tw_where_between(result, low, high);
  isl_val_free(low);
  isl_val_free(high);
  return is_natural ? isl_pw_aff_nonneg_set(isl_pw_aff_copy(result))
                    : isl_set_universe(isl_pw_aff_get_domain_space(result));
}

/* Every triple of operands and result that the operation can make, and some more. */
static const char *relation_of(TwOp op) {
  switch (op) {
  case TW_OP_MOD:
  case TW_OP_REM:
    return "{ [a, b, r] : (0 <= a < b and r = a) or (a >= b and 0 <= r < b and r <= a - b) or "
           "(a < 0 and 0 <= r < b and r >= a + b) or (b = 0 and r = 0) or b < r <= 0 }";
  case TW_OP_DIV:
  case TW_OP_QUOT:
    return "{ [a, b, r] : (b > 0 and 0 <= r <= a) or (b > 0 and a <= r < 0) or (b = 0 and r = 0) "
           "or (b < 0 and -a <= r <= 0) or (b < 0 and 0 <= r <= -a) }";
  case TW_OP_SHR: return "{ [a, b, r] : 0 <= r <= a or a <= r < 0 }";
  case TW_OP_BIT_AND:
    return "{ [a, b, r] : (0 <= r <= a and r <= b) or (a < 0 and 0 <= r <= b) or "
           "(b < 0 and 0 <= r <= a) or (a < 0 and b < 0 and a + b <= r <= a and r <= b) }";
  case TW_OP_BIT_OR:
    return "{ [a, b, r] : (0 <= a <= r and 0 <= b <= r and r <= a + b) or a <= r < 0 or "
           "b <= r < 0 }";
  case TW_OP_BIT_XOR:
    return "{ [a, b, r] : (a >= 0 and b >= 0 and 0 <= r <= a + b) or a < 0 or b < 0 }";
  default: return "{ [a, b, r] }";
  }
}

/* Of operands that are not negative, | and ^ set no bit above their highest. */
static isl_pw_aff *restrict_to_bits(isl_pw_aff *result, isl_pw_aff *a, isl_pw_aff *b,
                                    isl_set *where) {
  g_autoptr(isl_pw_aff) either = isl_pw_aff_max(isl_pw_aff_copy(a), isl_pw_aff_copy(b));
  g_autoptr(isl_val) low = NULL;
  g_autoptr(isl_val) high = NULL;
  tw_find_range(either, where, &low, &high);
  if (isl_val_is_int(high) != isl_bool_true || isl_val_cmp_si(high, INT32_MAX) > 0 ||
      isl_val_cmp_si(high, 0) < 0)
    return result;
  long all_bits = (1L << g_bit_storage(isl_val_get_num_si(high))) - 1;
  isl_pw_aff *limit =
      tw_constant_like(result, isl_val_int_from_si(isl_val_get_ctx(high), all_bits));
  isl_set *allowed = isl_pw_aff_le_set(isl_pw_aff_copy(result), limit);
  isl_pw_aff *least = isl_pw_aff_min(isl_pw_aff_copy(a), isl_pw_aff_copy(b));
  allowed = isl_set_union(allowed, isl_pw_aff_pos_set(isl_pw_aff_neg(least)));
  return isl_pw_aff_intersect_domain(result, allowed);
}

isl_pw_aff *tw_unknown_restrict_binary(isl_pw_aff *unknown, TwOp op, isl_pw_aff *a, isl_pw_aff *b,
                                       isl_set *where) {
  if (!unknown || !a)
    return isl_pw_aff_free(unknown);
  if (op == TW_OP_MUL)
    return isl_pw_aff_intersect_domain(unknown, product_facts(unknown, a, b, where));
  if (op == TW_OP_BIT_OR || op == TW_OP_BIT_XOR)
    unknown = restrict_to_bits(unknown, a, b, where);
  isl_map *triples = isl_map_flat_range_product(isl_map_from_pw_aff(isl_pw_aff_copy(a)),
                                                isl_map_from_pw_aff(isl_pw_aff_copy(b)));
  triples = isl_map_flat_range_product(triples, isl_map_from_pw_aff(isl_pw_aff_copy(unknown)));
  triples = isl_map_intersect_range(triples,
                                    isl_set_read_from_str(isl_pw_aff_get_ctx(a), relation_of(op)));
  return isl_pw_aff_intersect_domain(unknown, tw_set_coalesce(isl_map_domain(triples)));
}

bool tw_expr_needs_data(const TwExpr *expr) {
  return expr->op == TW_OP_LOAD || tw_type_is_float(expr->type) ||
         (expr->op == TW_OP_VAR && expr->type != TW_INDEX) || tw_exprs_need_data(expr->args);
}

bool tw_exprs_need_data(TwExprs exprs) {
  for (int i = 0; i < exprs.count; i++)
    if (tw_expr_needs_data(exprs.at[i]))
      return true;
  return false;
}
