/* Constraints on unknowns. Each must hold for all data, and may be as loose as it likes. A load
 * lies in its type, or between the extremes of its table. A binary operation gets linear facts
 * about its operands and result, such as 0 <= a % b < b where b > 0. */
#include "core/proof/unknowns.h"

#include "core/ir/equal.h"

static void find_table_range(const TwTensor *table, TwValue *low, TwValue *high) {
  for (int64_t i = 0, count = tw_table_count(table); i < count; i++) {
    TwValue value = tw_value_load(table->type, table->data, i);
    *low = i ? tw_op_apply(TW_OP_MIN, table->type, *low, value) : value;
    *high = i ? tw_op_apply(TW_OP_MAX, table->type, *high, value) : value;
  }
}

isl_pw_aff *tw_unknown_restrict(isl_pw_aff *unknown, const TwExpr *expr) {
  if (!unknown)
    return NULL;
  TwValue low = tw_type_lowest(expr->type), high = tw_type_highest(expr->type);
  if (expr->op == TW_OP_POPCOUNT) {
    low.i = 0;
    high.i = tw_types[expr->type].bits;
  }
  if (expr->op == TW_OP_LOAD) {
    /* Each read of a copy is shown to find an element of the table. */
    const TwTensor *tensor = tw_tensor_held(expr->tensor);
    if (tensor->data && tensor->type != TW_BOOL)
      find_table_range(tensor, &low, &high);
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
