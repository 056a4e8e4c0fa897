/* isl takes what is not affine, such as n * m, for an unknown of its own. An empty set is still a
 * proof, but a point is real only if each such unknown has the value that its expression has. */
#include "core/analysis/search.h"

#include "core/analysis/facts-private.h"
#include "core/ir/walk.h"

#include <isl/ilp.h>
#include <isl/val.h>

/* Fixes an unknown at its least value. */
static bool fix_least(isl_set **points, int dimension, int64_t *value) {
  isl_val *least = isl_set_dim_min_val(isl_set_copy(*points), dimension);
  bool is_found = isl_val_is_int(least) == isl_bool_true && isl_val_cmp_si(least, G_MININT32) > 0 &&
                  isl_val_cmp_si(least, G_MAXINT32) < 0;
  *value = is_found ? isl_val_get_num_si(least) : 0;
  *points = isl_set_fix_si(*points, isl_dim_set, dimension, (int)*value);
  isl_val_free(least);
  return is_found;
}

static TwVars order_vars(TwFacts *facts, TwExprs unknowns, TwVars helpers) {
  TwVars vars = {0};
  for (int i = 0; i < tw_fact_count(facts); i++)
    if (tw_fact_at(facts, i)->var)
      tw_append(facts->arena, &vars, tw_fact_at(facts, i)->var);
  for (int i = 0; i < unknowns.count; i++)
    if (unknowns.at[i]->op == TW_OP_VAR && !tw_expr_uses_any(unknowns.at[i], vars) &&
        !tw_expr_uses_any(unknowns.at[i], helpers))
      tw_append(facts->arena, &vars, unknowns.at[i]->var);
  return vars;
}

TwSearchOutcome tw_isl_pick(TwFacts *facts, isl_set *points, TwExprs unknowns, TwVars helpers,
                            TwBindings *point) {
  isl_bool is_empty = isl_set_is_empty(points);
  bool is_real = is_empty == isl_bool_false;
  TwVars vars = order_vars(facts, unknowns, helpers);
  *point = (TwBindings){0};
  for (int i = 0; is_real && i < vars.count; i++) {
    TwBinding binding = {.var = vars.at[i]};
    int dimension = tw_exprs_find(unknowns, tw_var(facts->arena, binding.var));
    if (dimension < 0)
      continue;
    isl_ctx_reset_operations(facts->isl);
    is_real = fix_least(&points, dimension, &binding.value);
    tw_append(facts->arena, point, binding);
  }
  for (int i = 0; is_real && i < unknowns.count; i++) {
    int64_t value = 0;
    if (unknowns.at[i]->op == TW_OP_VAR)
      continue;
    is_real = tw_expr_evaluate(unknowns.at[i], *point, &value) && ABS(value) < G_MAXINT32;
    points = isl_set_fix_si(points, isl_dim_set, i, (int)value);
  }
  is_real = is_real && isl_set_is_empty(points) == isl_bool_false;
  isl_set_free(points);
  if (isl_ctx_last_error(facts->isl) != isl_error_none)
    return TW_SEARCH_UNDECIDED;
  return is_empty == isl_bool_true ? TW_SEARCH_NONE
         : is_real                 ? TW_SEARCH_FOUND
                                   : TW_SEARCH_UNDECIDED;
}

TwSearchOutcome tw_facts_find_point(TwFacts *facts, const TwExpr *condition, TwBindings *point) {
  if (!tw_is_about_indices(condition))
    return TW_SEARCH_UNDECIDED;
  isl_set *points = NULL;
  TwExprs unknowns = tw_isl_state(facts, TW_EXPRS(condition), &points);
  return tw_isl_pick(facts, points, unknowns, (TwVars){0}, point);
}

TwSearchOutcome tw_facts_find_unreached(TwFacts *facts, const TwExpr *wanted, TwVars helpers,
                                        const TwExpr *reached, TwBindings *point) {
  if (!tw_is_about_indices(wanted) || !tw_is_about_indices(reached))
    return TW_SEARCH_UNDECIDED;
  isl_set *sets[2];
  TwExprs unknowns = tw_isl_state(facts, TW_EXPRS(wanted, reached), sets);
  for (int i = 0; i < unknowns.count; i++) {
    isl_ctx_reset_operations(facts->isl);
    if (tw_expr_uses_any(unknowns.at[i], helpers))
      sets[1] = unknowns.at[i]->op == TW_OP_VAR ? isl_set_eliminate(sets[1], isl_dim_set, i, 1)
                                                : isl_set_free(sets[1]);
  }
  isl_ctx_reset_operations(facts->isl);
  return tw_isl_pick(facts, isl_set_subtract(sets[0], sets[1]), unknowns, helpers, point);
}
