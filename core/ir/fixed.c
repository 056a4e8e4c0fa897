#include "core/ir/fixed.h"

#include "core/ir/attributes.h"
#include "core/ir/walk.h"

bool tw_func_get_fixed(const TwFunc *func, const TwVar *var, TwValue *value) {
  g_autofree char *name = g_strconcat(TW_FIXED_PREFIX, var->name, NULL);
  const char *text = tw_func_get_attr(func, name);
  return text && tw_value_parse(var->type, text, value);
}

const TwExpr *tw_func_put_fixed(TwArena *arena, const TwFunc *func, const TwExpr *expr) {
  TwVars vars = tw_kernel_list_vars(arena, func->kernel);
  TwValue value;
  for (int i = 0; i < vars.count; i++)
    if (tw_func_get_fixed(func, vars.at[i], &value))
      expr = tw_expr_replace(arena, expr, vars.at[i], tw_const(arena, vars.at[i]->type, value));
  return expr;
}

TwExprs tw_func_list_entry_tests(TwArena *arena, const TwFunc *func) {
  TwExprs tests = tw_list_copy(arena, func->assumptions);
  for (int i = 0; func->kernel && i < func->kernel->data_assumptions.count; i++) {
    const TwDataAssumption *assumption = &func->kernel->data_assumptions.at[i];
    if (!assumption->tensor)
      tw_append(arena, &tests, tw_func_put_fixed(arena, func, assumption->test));
  }
  return tests;
}
