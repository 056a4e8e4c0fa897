/* x / d in one dimension and x % d in a later one add up to x in the later one, if a step of the
 * first is d steps of the second. Pairs are joined until none is left, so fuses may nest either
 * way: [f / W / H, f / W % H, f % W] gives [0, f / W, f % W], and then [0, 0, f]. The access itself
 * shows that no extent is 0. */
#include "core/passes/backend/fused.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/passes/backend/widen.h"

/* Whether `divisor` is the product of `extents`, in any order. */
static bool is_product(TwFacts *facts, const TwExpr *divisor, TwExprs extents) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs sides[] = {tw_list_copy(arena, TW_EXPRS(divisor)), tw_list_copy(arena, extents)};
  TwExprs factors[2] = {0};
  const TwExpr *products[2];
  for (int side = 0; side < 2; side++) {
    products[side] = tw_int(arena, 1);
    for (int i = 0; i < sides[side].count; i++) {
      TwExprs parts = tw_operands(arena, tw_simplify(facts, sides[side].at[i]), TW_OP_MUL);
      for (int j = 0; j < parts.count; j++)
        tw_append(arena, &factors[side], parts.at[j]);
    }
  }
  for (int i = 0; i < factors[0].count; i++) {
    int twin = tw_exprs_find(factors[1], factors[0].at[i]);
    if (twin >= 0)
      factors[1].at[twin] = tw_int(arena, 1);
    else
      products[0] = tw_mul(arena, products[0], factors[0].at[i]);
  }
  for (int i = 0; i < factors[1].count; i++)
    products[1] = tw_mul(arena, products[1], factors[1].at[i]);
  int64_t difference = 0;
  return tw_linear_difference(arena, products[0], products[1], &difference) && difference == 0;
}

/* The x of which they are the quotient and the remainder, or NULL. */
static const TwExpr *find_whole(TwFacts *facts, const TwExpr *quotient, const TwExpr *remainder) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (tw_is_division_pair(arena, quotient, remainder))
    return quotient->args.at[0];
  /* The simplifier has made f / 15 of f / 3 / 5. */
  const TwExpr *const *args = remainder->args.at;
  const TwExpr *expected = tw_binary(arena, TW_OP_DIV, args[0], args[1]);
  return tw_is_quotient(quotient) &&
                 tw_expr_equal(tw_simplify(facts, expected), tw_simplify(facts, quotient))
             ? args[0]
             : NULL;
}

static bool join_pair(TwFacts *facts, TwExprs shape, TwExprs indices, int outer, int inner) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwLinear row = tw_linear_from_expr(arena, indices.at[outer]);
  TwLinear column = tw_linear_from_expr(arena, indices.at[inner]);
  TwExprs between = {.at = shape.at + outer + 1, .count = inner - outer};
  for (int j = 0; j < column.terms.count; j++) {
    TwTerm rest = column.terms.at[j];
    for (int i = 0; rest.atom->op == TW_OP_MOD && i < row.terms.count; i++) {
      const TwExpr *whole = row.terms.at[i].factor == rest.factor
                                ? find_whole(facts, row.terms.at[i].atom, rest.atom)
                                : NULL;
      if (!whole || !is_product(facts, rest.atom->args.at[1], between))
        continue;
      indices.at[outer] =
          tw_linear_to_expr(arena, tw_linear_replace(arena, row, i, tw_int(arena, 0)));
      indices.at[inner] = tw_linear_to_expr(arena, tw_linear_replace(arena, column, j, whole));
      return true;
    }
  }
  return false;
}

/* A step of a dimension that has a stride is no number of steps of another. */
static bool join_any_pair(TwFacts *facts, const TwTensor *tensor, TwExprs indices) {
  for (int inner = 1; inner < indices.count; inner++)
    for (int outer = inner - 1; outer >= tensor->strides.count; outer--)
      if (join_pair(facts, tensor->shape, indices, outer, inner))
        return true;
  return false;
}

/* The value of a vector index in lane `lane`; NULL if it holds a vector of data. */
static const TwExpr *take_lane(TwArena *arena, const TwExpr *index, const TwExpr *lane) {
  if (index->op == TW_OP_BROADCAST)
    return index->args.at[0];
  if (index->type != TW_INDEX || tw_op_is(index->op, TW_OPS_LEAF | TW_OPS_MEMORY))
    return NULL;
  if (index->op == TW_OP_RAMP)
    return tw_add(arena, index->args.at[0], tw_mul(arena, index->args.at[1], lane));
  TwExprs args = tw_list_copy(arena, index->args);
  for (int i = 0; i < args.count; i++)
    if (!(args.at[i] = take_lane(arena, args.at[i], lane)))
      return NULL;
  return tw_expr_with_args(arena, index, args);
}

TwExprs tw_undo_fuses(TwFacts *facts, const TwTensor *tensor, TwExprs indices) {
  TwArena *arena = tw_facts_get_arena(facts);
  int divided = 0;
  for (int i = 0; i < indices.count; i++)
    divided += tw_expr_has_op(indices.at[i], TW_OPS_DIVISION);
  if (divided < 2)
    return indices;
  int lanes = indices.at[0]->lanes;
  const TwVar *lane = tw_var_new(arena, "lane", TW_INDEX);
  TwExprs joined = tw_list_copy(arena, indices);
  for (int i = 0; lanes > 1 && i < joined.count; i++)
    if (!(joined.at[i] = take_lane(arena, joined.at[i], tw_var(arena, lane))))
      return indices;
  int depth = tw_facts_depth(facts);
  tw_facts_enter_loop(facts, lane, tw_int(arena, 0), tw_int(arena, lanes));
  int pairs = 0;
  while (join_any_pair(facts, tensor, joined))
    pairs++;
  tw_facts_drop_to(facts, depth);
  TwWidening widening = {arena, lane, tw_int(arena, 0), lanes, tw_type_size(TW_INDEX)};
  for (int i = 0; lanes > 1 && pairs > 0 && i < joined.count; i++)
    joined.at[i] = tw_widen_value(&widening, joined.at[i]);
  return pairs > 0 ? joined : indices;
}
