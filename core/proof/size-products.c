/* A product's parameter is named by its canonical text, so that all sets agree on it. Sums are
 * multiplied out first, which relates (H - 1) * W to H * W. The parameter may have values that the
 * product cannot, so an empty set is still a proof, but a point may be no counterexample. */
#include "core/proof/size-products.h"

#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/proof/canonical.h"

#include <isl/id.h>

enum { MOST_MULTIPLIED_NODES = 40 };

static char product_mark;

bool tw_is_of_sizes(TwVars sizes, const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (!tw_is_of_sizes(sizes, expr->args.at[i]))
      return false;
  return (expr->type == TW_INDEX || expr->type == TW_BOOL) && expr->op != TW_OP_LOAD &&
         (expr->op != TW_OP_VAR || tw_expr_uses_any(expr, sizes));
}

static const TwExpr *distribute(TwArena *arena, const TwExpr *factor, const TwExpr *rest) {
  const TwExpr *const *args = factor->args.at;
  switch (factor->op) {
  case TW_OP_CONST: return tw_mul(arena, factor, rest);
  case TW_OP_NEG: return tw_unary(arena, TW_OP_NEG, tw_mul(arena, args[0], rest));
  case TW_OP_ADD:
  case TW_OP_SUB:
    return tw_binary(arena, factor->op, tw_mul(arena, args[0], rest), tw_mul(arena, args[1], rest));
  case TW_OP_MIN:
  case TW_OP_MAX:
    return tw_select(
        arena, tw_binary(arena, factor->op == TW_OP_MIN ? TW_OP_LE : TW_OP_GE, args[0], args[1]),
        tw_mul(arena, args[0], rest), tw_mul(arena, args[1], rest));
  default: return NULL;
  }
}

const TwExpr *tw_distribute_product(TwArena *arena, const TwExpr *product) {
  if (product->op != TW_OP_MUL ||
      tw_expr_count_nodes(product, MOST_MULTIPLIED_NODES) > MOST_MULTIPLIED_NODES)
    return NULL;
  TwExprs factors = tw_chain_operands(arena, (TwExprs){0}, product, TW_OP_MUL);
  for (int i = 0; i < factors.count; i++) {
    const TwExpr *rest = tw_int(arena, 1);
    for (int j = 0; j < factors.count; j++)
      rest = j == i ? rest : tw_mul(arena, rest, factors.at[j]);
    const TwExpr *whole = distribute(arena, factors.at[i], rest);
    if (whole)
      return whole;
  }
  return NULL;
}

static bool is_natural(const TwExpr *expr) {
  if (expr->args.count == 0)
    return expr->op == TW_OP_VAR || expr->value.i >= 0;
  const TwExpr *const *args = expr->args.at;
  if (expr->op == TW_OP_MOD)
    return is_natural(args[1]);
  if (expr->op == TW_OP_MAX)
    return is_natural(args[0]) || is_natural(args[1]);
  return (expr->op == TW_OP_ADD || expr->op == TW_OP_MUL || expr->op == TW_OP_DIV ||
          expr->op == TW_OP_MIN) &&
         is_natural(args[0]) && is_natural(args[1]);
}

isl_pw_aff *tw_product_parameter(TwArena *arena, const TwExpr *product, isl_set *where) {
  g_autofree char *name = tw_expr_to_text(tw_canonical(arena, product));
  isl_id *id = isl_id_alloc(isl_set_get_ctx(where), name, &product_mark);
  isl_pw_aff *value = isl_pw_aff_param_on_domain_id(isl_set_universe(isl_set_get_space(where)), id);
  if (!is_natural(product))
    return value;
  isl_set *natural = isl_pw_aff_nonneg_set(isl_pw_aff_copy(value));
  return isl_pw_aff_intersect_domain(value, natural);
}

bool tw_parameter_is_product(isl_set *set, int position) {
  isl_id *id = isl_set_get_dim_id(set, isl_dim_param, position);
  bool is_product = isl_id_get_user(id) == &product_mark;
  isl_id_free(id);
  return is_product;
}

const char *tw_set_find_product(isl_set *set) {
  for (int i = 0; i < isl_set_dim(set, isl_dim_param); i++)
    if (tw_parameter_is_product(set, i))
      return isl_set_get_dim_name(set, isl_dim_param, i);
  return NULL;
}
