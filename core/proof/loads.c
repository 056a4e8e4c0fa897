#include "core/proof/loads.h"

#include "core/ir/products.h"

typedef struct {
  TwArena *arena;
  GHashTable *unguarded;
  TwGuardedLoads loads;
} LoadCollector;

/* Indices that are divided by a size come from fused loops, which the proof takes apart. */
static bool any_is_nonlinear(TwExprs exprs) {
  for (int i = 0; i < exprs.count; i++) {
    const TwExpr *expr = exprs.at[i];
    if ((tw_op_is_nonlinear(expr) && (expr->type != TW_INDEX || expr->op == TW_OP_MUL)) ||
        any_is_nonlinear(expr->args))
      return true;
  }
  return false;
}

bool tw_load_is_indirect(TwGuardedLoad load) {
  for (int i = 0; i < load.guards.count; i++)
    if (tw_expr_needs_data(load.guards.at[i].test) ||
        any_is_nonlinear(TW_EXPRS(load.guards.at[i].test)))
      return true;
  return tw_exprs_need_data(load.load->args) || any_is_nonlinear(load.load->args);
}

TwGuards tw_guards_enter(TwArena *arena, TwGuards guards, TwOp op, const TwExpr *first, int index) {
  if (index > 0 && tw_op_is(op, TW_OPS_LAZY))
    tw_append(arena, &guards, (TwGuard){first, index == 1 && op != TW_OP_OR});
  return guards;
}

static void collect(LoadCollector *collector, const TwExpr *expr, TwGuards guards) {
  for (int i = 0; i < expr->args.count; i++)
    collect(collector, expr->args.at[i],
            tw_guards_enter(collector->arena, guards, expr->op, expr->args.at[0], i));
  if (expr->op != TW_OP_LOAD || g_hash_table_contains(collector->unguarded, expr))
    return;
  if (guards.count == 0)
    g_hash_table_add(collector->unguarded, (void *)expr);
  tw_append(collector->arena, &collector->loads, (TwGuardedLoad){expr, guards});
}

TwGuardedLoads tw_list_guarded_loads(TwArena *arena, const TwExpr *expr) {
  g_autoptr(GHashTable) unguarded = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  LoadCollector collector = {.arena = arena, .unguarded = unguarded};
  collect(&collector, expr, (TwGuards){0});
  return collector.loads;
}

/* Whether a size or an axis counts for more than to choose what is loaded. */
static bool has_bare_index(const TwExpr *expr) {
  if (expr->op == TW_OP_LOAD || tw_type_is_float(expr->type))
    return false;
  for (int i = 0; i < expr->args.count; i++)
    if (has_bare_index(expr->args.at[i]))
      return true;
  return expr->op == TW_OP_VAR && expr->type == TW_INDEX;
}

isl_set *tw_narrow_to_load(TwAffine *affine, isl_set *where, TwGuardedLoad load) {
  bool is_gather = tw_exprs_need_data(load.load->args);
  /* Tests of data alone cost cases, and say nothing of indices unless another test links them. */
  bool is_linked = is_gather;
  for (int i = 0; i < load.guards.count; i++)
    is_linked |=
        has_bare_index(load.guards.at[i].test) && tw_expr_needs_data(load.guards.at[i].test);
  for (int i = 0; i < load.guards.count; i++)
    if (is_linked || !tw_expr_needs_data(load.guards.at[i].test))
      where = tw_affine_narrow(affine, where, load.guards.at[i].test, load.guards.at[i].truth);
  return is_gather || affine->is_inexact ? where : tw_affine_drop_unknowns(affine, where);
}

isl_set *tw_narrow_to_outside(TwAffine *affine, isl_set *where, TwExprs indices, TwExprs shape) {
  TwArena *arena = affine->arena;
  isl_set *outside = isl_set_empty(isl_set_get_space(where));
  for (int i = 0; i < indices.count; i++) {
    const TwExpr *limits[] = {tw_binary(arena, TW_OP_LT, indices.at[i], tw_int(arena, 0)),
                              tw_binary(arena, TW_OP_GE, indices.at[i], shape.at[i])};
    for (int side = 0; side < 2; side++) {
      isl_set *part = tw_affine_narrow(affine, isl_set_copy(where), limits[side], true);
      if (isl_set_is_empty(part) == isl_bool_true)
        isl_set_free(part);
      else
        outside = isl_set_union(outside, part);
    }
  }
  isl_set_free(where);
  return outside;
}
