/* To isl, i * W is an unknown. But if W >= 0 and i - H is at most -1 in the set at hand, then
 * i * W <= (H - 1) * W, which is affine in the parameter H * W. Each size, and each product that
 * the set has met, is tried as H. */
#include "core/proof/strides.h"

#include "core/proof/canonical.h"
#include "core/proof/size-products.h"

#include <isl/ilp.h>

enum { FARTHEST_OFFSET = 1 << 20, MOST_LEMMAS = 6 };

/* The position of the operand that is the stride, or -1. */
static int find_stride(const TwAffine *affine, const TwExpr *expr) {
  int64_t known;
  for (int i = 0; expr->op == TW_OP_MUL && expr->type == TW_INDEX && i < 2; i++)
    if (tw_is_of_sizes(affine->sizes, expr->args.at[i]) &&
        !tw_is_of_sizes(affine->sizes, expr->args.at[!i]) &&
        !tw_expr_evaluate(expr->args.at[i], affine->fixed, &known))
      return i;
  return -1;
}

bool tw_has_stride(const TwAffine *affine, const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (tw_has_stride(affine, expr->args.at[i]))
      return true;
  return find_stride(affine, expr) >= 0;
}

static bool find_most(TwAffine affine, isl_set *where, const TwExpr *index, int64_t *most) {
  isl_set *values = isl_map_range(tw_affine_map(&affine, isl_set_copy(where), TW_EXPRS(index)));
  g_autoptr(isl_val) end = isl_set_dim_max_val(isl_set_project_out_all_params(values), 0);
  bool is_near = isl_val_is_int(end) == isl_bool_true && isl_val_cmp_si(end, FARTHEST_OFFSET) < 0 &&
                 isl_val_cmp_si(end, -FARTHEST_OFFSET) > 0;
  *most = is_near ? isl_val_get_num_si(end) : 0;
  return is_near;
}

static isl_set *bound_product(TwAffine *affine, isl_set *where, const TwExpr *product,
                              int position) {
  TwArena *arena = affine->arena;
  const TwExpr *stride = product->args.at[position], *moving = product->args.at[!position];
  int64_t most = 0;
  if (!find_most(*affine, where, tw_scale(arena, stride, -1), &most) || most > 0)
    return where;
  if (find_most(*affine, where, tw_scale(arena, moving, -1), &most))
    where = tw_affine_narrow(
        affine, where, tw_binary(arena, TW_OP_GE, product, tw_scale(arena, stride, -most)), true);
  TwExprs ends = tw_list_copy(arena, affine->products);
  for (int i = 0; i < affine->sizes.count; i++)
    tw_append(arena, &ends, tw_var(arena, affine->sizes.at[i]));
  tw_append(arena, &ends, tw_int(arena, 0));
  for (int i = 0; i < ends.count; i++)
    if (find_most(*affine, where, tw_sub(arena, moving, ends.at[i]), &most)) {
      const TwExpr *last = tw_mul(arena, tw_offset(arena, ends.at[i], most), stride);
      where = tw_affine_narrow(affine, where, tw_binary(arena, TW_OP_LE, product, last), true);
    }
  return where;
}

isl_set *tw_narrow_by_strides(TwAffine *affine, isl_set *where, TwExprs exprs) {
  for (int i = 0; i < exprs.count; i++) {
    const TwExpr *expr = exprs.at[i];
    /* What is assumed of data holds only where it is read, which a branch may not be. */
    if (expr->type != TW_INDEX || expr->op == TW_OP_SELECT)
      continue;
    where = tw_narrow_by_strides(affine, where, expr->args);
    if (find_stride(affine, expr) >= 0)
      where = bound_product(affine, where, expr, find_stride(affine, expr));
  }
  return where;
}

const TwExpr *tw_drop_idle_limits(TwAffine affine, isl_set *where, const TwExpr *limit) {
  TwArena *arena = affine.arena;
  if (!tw_op_is(limit->op, TW_OPS_EXTREME) || !tw_has_stride(&affine, limit))
    return limit;
  TwExprs operands = tw_chain_operands(arena, (TwExprs){0}, limit, limit->op), strided = {0};
  const TwExpr *plain = NULL;
  for (int i = 0; i < operands.count; i++)
    if (tw_has_stride(&affine, operands.at[i]))
      tw_append(arena, &strided, operands.at[i]);
    else
      plain = plain ? tw_binary(arena, limit->op, plain, operands.at[i]) : operands.at[i];
  if (!plain)
    return limit;
  g_autoptr(isl_set) bounded = tw_narrow_by_strides(&affine, isl_set_copy(where), strided);
  for (int i = 0; i < strided.count; i++) {
    const TwExpr *decides =
        tw_binary(arena, limit->op == TW_OP_MIN ? TW_OP_LT : TW_OP_GT, strided.at[i], plain);
    if (!tw_set_is_empty(tw_affine_narrow(&affine, isl_set_copy(bounded), decides, true)))
      return limit;
  }
  return plain;
}

/* What is linear about a product or a quotient whose operands are not negative. */
static const TwExpr *state_lemma(TwArena *arena, const TwExpr *product) {
  const TwExpr *a = product->args.at[0], *b = product->args.at[1], *zero = tw_int(arena, 0);
  const TwExpr *vanishes = tw_binary(arena, TW_OP_EQ, b, zero);
  const TwExpr *usual = tw_binary(arena, TW_OP_GT, b, zero);
  if (product->op == TW_OP_MUL) {
    vanishes = tw_binary(arena, TW_OP_OR, vanishes, tw_binary(arena, TW_OP_EQ, a, zero));
    usual = tw_and(arena, usual, tw_binary(arena, TW_OP_GT, a, zero));
    usual = tw_and(arena, usual,
                   tw_binary(arena, TW_OP_GE, product, tw_offset(arena, tw_add(arena, a, b), -1)));
  } else {
    usual = tw_and(arena, usual, tw_binary(arena, TW_OP_GE, product, zero));
    usual = tw_and(arena, usual, tw_binary(arena, TW_OP_LE, product, a));
    if (product->op == TW_OP_MOD)
      usual = tw_and(arena, usual, tw_binary(arena, TW_OP_LT, product, b));
  }
  const TwExpr *is_negative = tw_binary(arena, TW_OP_OR, tw_binary(arena, TW_OP_LT, a, zero),
                                        tw_binary(arena, TW_OP_LT, b, zero));
  vanishes = tw_and(arena, vanishes, tw_binary(arena, TW_OP_EQ, product, zero));
  return tw_binary(arena, TW_OP_OR, is_negative, tw_binary(arena, TW_OP_OR, vanishes, usual));
}

/* The lemmas make cases, so they wait until a check fails without them. */
bool tw_contradicts_products(TwAffine affine, isl_set *points) {
  if (affine.products.count == 0)
    return false;
  affine.loops = (TwVars){0};
  isl_set *sizes = tw_set_intersect(tw_affine_start(&affine, (TwExprs){0}),
                                    isl_set_from_params(isl_set_params(isl_set_copy(points))));
  /* The lemma of H * W * C adds H * W to the list. */
  for (int i = 0; i < MIN(affine.products.count, MOST_LEMMAS); i++)
    sizes =
        tw_affine_narrow(&affine, sizes, state_lemma(affine.arena, affine.products.at[i]), true);
  return tw_set_is_empty(sizes);
}
