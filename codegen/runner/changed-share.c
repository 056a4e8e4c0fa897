#include "codegen/runner/changed-share.h"

#include "core/analysis/interval.h"
#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/ir/widening.h"

static bool picks_one(const TwExpr *test, const TwVar *axis) {
  for (int side = 0; test->op == TW_OP_EQ && side < 2; side++) {
    const TwExpr *index = tw_strip_widening(test->args.at[side]);
    if (index->op == TW_OP_VAR && index->var == axis &&
        !tw_expr_uses_var(test->args.at[!side], axis))
      return true;
  }
  return false;
}

static double find_share(TwArena *arena, TwAxis axis, TwExprs tests, TwBindings sizes) {
  int64_t extent = 0, low = 0, bound = 0;
  if (!tw_expr_evaluate(axis.extent, sizes, &extent) || extent < 1)
    return 1;
  int64_t high = extent - 1, most = extent;
  for (int i = 0; i < tests.count; i++) {
    TwInterval range = tw_narrow_range(arena, (TwInterval){0}, axis.var, tests.at[i]);
    if (range.low && tw_expr_evaluate(range.low, sizes, &bound))
      low = MAX(low, bound);
    if (range.high && tw_expr_evaluate(range.high, sizes, &bound))
      high = MIN(high, bound);
    most = picks_one(tests.at[i], axis.var) ? 1 : most;
  }
  return (double)CLAMP(high - low + 1, 0, most) / (double)extent;
}

double tw_stage_find_changed_share(const TwKernel *kernel, const TwStage *stage, TwBindings sizes) {
  if (!tw_kernel_works_in_place(kernel) || stage->value->op != TW_OP_SELECT)
    return 1;
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwExpr *const *args = stage->value->args.at;
  bool is_idle[3] = {false};
  for (int i = 1; i < 3; i++)
    is_idle[i] = args[i]->op == TW_OP_CONST ||
                 (args[i]->op == TW_OP_LOAD && args[i]->tensor == stage->tensor->home);
  if (is_idle[1] == is_idle[2])
    return 1;
  TwExprs tests = tw_operands(arena, is_idle[1] ? tw_negate(arena, args[0]) : args[0], TW_OP_AND);
  double share = 1;
  for (int i = 0; i < stage->axes.count; i++)
    share *= find_share(arena, stage->axes.at[i], tests, sizes);
  return share;
}
