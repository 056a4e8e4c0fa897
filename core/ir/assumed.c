#include "core/ir/assumed.h"

#include "core/ir/walk.h"

bool tw_assumption_is_about(const TwDataAssumption *assumption, TwParam input) {
  return input.tensor ? assumption->tensor == input.tensor : assumption->element == input.var;
}

const TwExpr *tw_find_assumed(TwArena *arena, TwDataAssumptions assumptions, const TwExpr *datum) {
  bool is_scalar = datum->op == TW_OP_VAR && datum->type != TW_INDEX;
  const TwExpr *all = NULL;
  for (int i = 0; i < assumptions.count; i++) {
    const TwDataAssumption *one = &assumptions.at[i];
    if (datum->op == TW_OP_LOAD && one->tensor == datum->tensor)
      all = tw_and(arena, all, tw_expr_replace(arena, one->test, one->element, datum));
    /* One scalar may be bounded through another, so it gets what is assumed of them all. */
    else if (is_scalar && !one->tensor)
      all = tw_and(arena, all, one->test);
  }
  return all && is_scalar && !tw_expr_uses_var(all, datum->var) ? NULL : all;
}

TwDataAssumptions tw_list_scalar_assumptions(TwArena *arena, TwDataAssumptions assumptions) {
  TwDataAssumptions scalars = {0};
  for (int i = 0; i < assumptions.count; i++)
    if (!assumptions.at[i].tensor)
      tw_append(arena, &scalars, assumptions.at[i]);
  return scalars;
}
