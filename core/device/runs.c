#include "core/device/runs.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"

#include <isl/space.h>

static const TwVar *find_twin(TwRuns *runs, const TwVar *var) {
  const TwVar *twin = g_hash_table_lookup(runs->twins, var);
  if (!twin) {
    twin = tw_clone(runs->arena, TwVar, var);
    g_hash_table_insert(runs->twins, (void *)var, (void *)twin);
  }
  return twin;
}

static const TwExpr *name_constant(TwRuns *runs, const TwExpr *value) {
  int index = tw_exprs_find(runs->products, value);
  if (index < 0) {
    index = runs->products.count;
    tw_append(runs->arena, &runs->products, value);
    tw_append(runs->arena, &runs->constants, tw_var_new(runs->arena, "given", TW_INDEX));
  }
  return tw_var(runs->arena, runs->constants.at[index]);
}

/* Two equal loads may run at different times, so each is a value of its own. */
static const TwExpr *name_parts(const TwExpr *expr, void *data) {
  TwRuns *runs = data;
  int64_t divisor = 0;
  if (expr->op == TW_OP_LOAD || expr->op == TW_OP_EXTERN)
    return tw_var(runs->arena, tw_var_new(runs->arena, "data", expr->type));
  bool is_opaque =
      expr->op == TW_OP_CAST ||
      (expr->op == TW_OP_MUL && !tw_expr_is_int(expr->args.at[0], NULL) &&
       !tw_expr_is_int(expr->args.at[1], NULL)) ||
      (tw_op_is(expr->op, TW_OPS_DIVISION) && !tw_is_division_by_constant(expr, &divisor));
  return is_opaque && expr->type == TW_INDEX && tw_is_of_parameters(runs->func, expr)
             ? name_constant(runs, expr)
             : NULL;
}

static const TwExpr *name_twin(const TwExpr *expr, void *data) {
  TwRuns *runs = data;
  if (expr->op != TW_OP_VAR || tw_is_of_parameters(runs->func, expr))
    return NULL;
  return tw_var(runs->arena, find_twin(runs, expr->var));
}

const TwExpr *tw_runs_as_earlier(TwRuns *runs, const TwExpr *expr) {
  return tw_expr_rewrite(expr, &(TwRewriter){runs->arena, .before_expr = name_twin, .data = runs});
}

static TwVars list_loop_vars(TwRuns *runs, const TwSpot *spot, bool is_earlier) {
  TwVars vars = {0};
  for (int i = 0; spot && i < spot->loops.count; i++) {
    const TwVar *var = spot->loops.at[i]->range->loop.var;
    tw_append(runs->arena, &vars, is_earlier ? find_twin(runs, var) : var);
  }
  return vars;
}

isl_map *tw_runs_relate(TwRuns *runs, const TwSpot *from, const TwSpot *to, const TwExpr *condition,
                        bool must_be_exact) {
  bool is_exact = true;
  condition = tw_expr_rewrite(condition,
                              &(TwRewriter){runs->arena, .before_expr = name_parts, .data = runs});
  isl_map *map = tw_facts_relate(runs->facts, condition, list_loop_vars(runs, from, true),
                                 list_loop_vars(runs, to, false), runs->constants, &is_exact);
  return is_exact || !must_be_exact ? map : isl_map_subtract(map, isl_map_copy(map));
}

TwRuns *tw_runs_new(TwArena *arena, const TwFunc *func) {
  TwRuns *runs = tw_new(arena, TwRuns);
  TwFunc unassuming = *func;
  unassuming.assumptions = (TwExprs){0};
  *runs = (TwRuns){arena, func, tw_facts_new_for_func(arena, &unassuming),
                   .twins = g_hash_table_new(NULL, NULL)};
  const TwExpr *allowed = tw_and_all(arena, func->assumptions);
  for (int i = 0; i < func->params.count; i++) {
    const TwVar *var = func->params.at[i].var;
    if (var && var->type == TW_INDEX)
      allowed =
          tw_and(arena, allowed, tw_binary(arena, TW_OP_GE, tw_var(arena, var), tw_int(arena, 0)));
  }
  runs->allowed = isl_map_params(tw_runs_relate(runs, NULL, NULL, allowed, false));
  return runs;
}

void tw_runs_free(TwRuns *runs) {
  g_hash_table_unref(runs->twins);
  isl_set_free(runs->allowed);
  tw_facts_free(runs->facts);
}

static bool has_affine_entry(const TwRuns *runs, const TwSpot *spot) {
  return !spot->entry || tw_is_affine_in_loops(runs->func, spot->loops, spot->entry);
}

const TwExpr *tw_runs_state_reach(const TwRuns *runs, const TwSpot *spot, bool only_affine) {
  if (!spot->parent)
    return NULL;
  const TwExpr *outer = tw_runs_state_reach(runs, spot->parent, only_affine);
  return only_affine && !has_affine_entry(runs, spot) ? outer
                                                      : tw_and(runs->arena, outer, spot->entry);
}

int tw_runs_count_loops_to_share(const TwRuns *runs, const TwSpot *call, const TwSpot *spot) {
  while (spot->parent && has_affine_entry(runs, spot))
    spot = spot->parent;
  if (!spot->parent)
    return 0;
  for (; call->parent; call = call->parent)
    if (call->parent == spot->parent && call->is_else == spot->is_else)
      return spot->loops.count;
  return G_MAXINT;
}

isl_map *tw_runs_order_at(const TwRuns *runs, const TwSpot *from, const TwSpot *to, int level) {
  isl_space *space =
      isl_space_alloc(isl_set_get_ctx(runs->allowed), 0, from->loops.count, to->loops.count);
  bool is_in_one_iteration = level == tw_spot_count_common_loops(from, to);
  if (is_in_one_iteration && from->order >= to->order)
    return isl_map_empty(space);
  isl_map *pairs = isl_map_universe(space);
  for (int i = 0; i < level; i++)
    pairs = isl_map_equate(pairs, isl_dim_in, i, isl_dim_out, i);
  return is_in_one_iteration ? pairs
                             : isl_map_order_lt(pairs, isl_dim_in, level, isl_dim_out, level);
}

isl_map *tw_runs_order(const TwRuns *runs, const TwSpot *from, const TwSpot *to, int shared_loops) {
  int common = tw_spot_count_common_loops(from, to);
  isl_map *pairs = tw_runs_order_at(runs, from, to, common);
  for (int level = shared_loops; level < common; level++)
    pairs = isl_map_union(pairs, tw_runs_order_at(runs, from, to, level));
  return pairs;
}

isl_set *tw_runs_list(TwRuns *runs, const TwSpot *spot) {
  isl_map *all = tw_runs_relate(runs, NULL, spot, tw_runs_state_reach(runs, spot, true), false);
  return isl_set_intersect_params(isl_map_range(all), isl_set_copy(runs->allowed));
}
