/* A stage holds one reduction at most, around its whole value. So an inner one gets a stage:
 *
 *   y[i < m, j < n] = x[i, j] / sum(k < n, x[i, k])      y_sum[i < m] = sum(k < n, x[i, k])
 *                                                        y[i < m, j < n] = x[i, j] / y_sum[i]
 *
 * The tests under which it stood go with it, so that it reads nothing that they forbid. */
#include "core/language/lifting.h"

#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/language/limits.h"
#include "core/language/ranges.h"
#include "core/language/spending.h"

TwTensor *tw_make_stage_tensor(TwArena *arena, const char *name, TwTensorKind kind) {
  return tw_clone(arena, TwTensor, (&(TwTensor){tw_arena_strdup(arena, name), .kind = kind}));
}

const TwTensor *tw_add_stage(const TwKernelScope *scope, const TwToken *token, TwStage stage,
                             TwTensor *tensor) {
  TwArena *arena = scope->checker->arena;
  if (scope->kernel->stages.count == TW_MAX_STAGES) {
    TW_REFUSE_LIMIT(scope, token, _("the kernel has more than the limit of %d stages."),
                    TW_MAX_STAGES);
    return NULL;
  }
  tensor->type = stage.value->type;
  tensor->shape = (TwExprs){0};
  for (int i = 0; i < stage.axes.count; i++)
    tw_append(arena, &tensor->shape, stage.axes.at[i].extent);
  tw_stage_collect_bounds(arena, &stage);
  stage.tensor = tensor;
  stage.where = token->where;
  tw_append(arena, &scope->kernel->stages, tw_clone(arena, TwStage, &stage));
  return stage.tensor;
}

const char *tw_name_lifted_stage(const TwKernelScope *scope, const TwSyntaxNode *node) {
  TwArena *scratch = scope->checker->scratch;
  const char *base = tw_arena_printf(scratch, "%s_%s", scope->stage_name, node->token->text);
  const char *name = base;
  while (scope->call)
    scope = &scope->call->caller;
  for (int number = 2;
       tw_kernel_scope_find(scope, name) || tw_kernel_scope_find_definition(scope, name) ||
       !g_hash_table_add(scope->checker->lifted_names, (char *)name);
       number++)
    name = tw_arena_printf(scratch, "%s%d", base, number);
  return name;
}

/* The bounds of the reductions around a lifted one, if it must not run outside them. */
static const TwExpr *test_bounds_around(const TwKernelScope *scope) {
  const TwExpr *test = NULL;
  for (const TwSymbol *s = scope->symbols; s && s->kind == TW_SYMBOL_AXIS; s = s->previous)
    test = tw_and(scope->checker->arena, s->is_taken, test);
  return scope->guards_empty_axes || scope->recurring_axes.count > 0 ? test : NULL;
}

static bool check_hull(const TwKernelScope *scope, const TwSyntaxNode *node, TwAxis axis) {
  const TwSymbol *symbol = scope->symbols;
  while (symbol->axis.var != axis.var)
    symbol = symbol->previous;
  return !symbol->is_taken || !tw_extent_is_endless(axis.extent) ||
         TW_REFUSE(scope, node->token,
                   _("this reduction becomes a stage with an element for each %s, and nothing "
                     "limits the data that bounds %s. Limit it with min() or `assume`."),
                   axis.var->name, axis.var->name);
}

TwPart tw_lift_stage(TwKernelScope scope, const TwSyntaxNode *node, const char *name, TwStage stage,
                     const TwExpr *idle) {
  TwArena *arena = scope.checker->arena;
  if (scope.condition && !tw_spend_on_copy(&scope, node->token, scope.condition))
    return (TwPart){0};
  TwAxes around = tw_kernel_scope_list_axes(&scope);
  const TwExpr *condition = tw_and(arena, test_bounds_around(&scope), scope.condition);
  TwVars outer = {0};
  TwExprs indices = {0};
  const TwExpr *guard = NULL;
  for (int i = around.count - 1; i >= 0; i--) {
    TwAxis axis = around.at[i];
    int position = around.count - 1 - i;
    bool recurs = position < scope.recurring_axes.count;
    if (recurs || tw_stage_uses_var(&stage, axis.var) || tw_expr_uses_var(condition, axis.var)) {
      if (!check_hull(&scope, node, axis))
        return (TwPart){0};
      const TwVar *var = tw_var_new(arena, axis.var->name, TW_INDEX);
      tw_append(arena, &stage.axes,
                (TwAxis){var, .extent = axis.extent,
                         .is_reversed = recurs && scope.recurring_axes.at[position].is_reversed});
      tw_append(arena, &outer, axis.var);
      tw_append(arena, &indices, tw_var(arena, axis.var));
    } else if (scope.guards_empty_axes) {
      guard = tw_and(arena, guard, tw_binary(arena, TW_OP_GT, axis.extent, tw_int(arena, 0)));
    }
  }
  if (guard || condition)
    tw_stage_guard(arena, &stage, tw_and(arena, guard, condition), idle);
  tw_stage_substitute(arena, &stage, outer, tw_axes_to_indices(arena, stage.axes));
  const TwTensor *tensor = tw_check_rank(&scope, node->token, indices.count)
                               ? tw_add_stage(&scope, node->token, stage,
                                              tw_make_stage_tensor(arena, name, TW_TENSOR_SCRATCH))
                               : NULL;
  if (!tensor)
    return (TwPart){0};
  return (TwPart){.expr = tw_load_at(arena, tensor, indices, &node->token->where)};
}
