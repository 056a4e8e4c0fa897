#include "core/proof/calls.h"

#include "core/ir/walk.h"
#include "core/proof/constants.h"
#include "core/proof/known-data.h"

typedef struct {
  TwArena *arena;
  const TwCall *call;
  TwVars vars; /* the description's sizes and scalars, */
  TwExprs values;
} Caller;

static Caller bind_arguments(TwArena *arena, const TwCall *call) {
  Caller caller = {arena, call, tw_kernel_list_vars(arena, call->intrinsic->description),
                   tw_list_copy(arena, call->sizes)};
  for (int i = 0; i < call->scalars.count; i++)
    tw_append(arena, &caller.values, call->scalars.at[i]);
  return caller;
}

static const TwExpr *load_through(TwArena *arena, const TwOperand *view, TwExprs indices) {
  TwExprs address = tw_list_copy(arena, view->origin);
  for (int d = 0; d < address.count; d++)
    for (int f = 0; f < indices.count; f++)
      address.at[d] = tw_add(arena, address.at[d],
                             tw_mul(arena, indices.at[f], view->steps.at[f * address.count + d]));
  /* With b = q * n + r, [a, b] and [a + q, r] are one address. For n = 0 they are not, but then
   * no r is in bounds, which the proof checks. Nor are they in a view. */
  for (int d = address.count - 1; d > 0; d--) {
    if (!(view->carries >> d & 1) || d <= view->buffer->strides.count)
      continue;
    const TwExpr *index = address.at[d], *extent = view->buffer->shape.at[d];
    address.at[d] = tw_binary(arena, TW_OP_MOD, index, extent);
    address.at[d - 1] =
        tw_add(arena, address.at[d - 1], tw_binary(arena, TW_OP_DIV, index, extent));
  }
  return tw_load(arena, view->buffer, address);
}

static const TwExpr *pass_argument(const TwExpr *expr, void *data) {
  const Caller *caller = data;
  for (int i = 0; expr->op == TW_OP_VAR && i < caller->values.count; i++)
    if (caller->vars.at[i] == expr->var)
      return tw_cast(caller->arena, expr->type, caller->values.at[i]);
  for (int i = 0; expr->op == TW_OP_LOAD && i < caller->call->operands.count; i++)
    if (caller->call->operands.at[i].formal == expr->tensor)
      return load_through(caller->arena, &caller->call->operands.at[i], expr->args);
  return expr;
}

static const TwExpr *translate(Caller *caller, const TwExpr *expr) {
  return tw_expr_rewrite(expr,
                         &(TwRewriter){caller->arena, .after_expr = pass_argument, .data = caller});
}

const TwExpr *tw_call_translate(TwArena *arena, const TwCall *call, const TwExpr *expr) {
  Caller caller = bind_arguments(arena, call);
  return translate(&caller, expr);
}

static const TwStmt *wrap_in_loops(Caller *caller, TwOrigin origin, TwAxes axes, bool is_reduction,
                                   const TwStmt *body) {
  for (int i = axes.count - 1; i >= 0; i--) {
    TwFor loop = {axes.at[i].var, tw_int(caller->arena, 0), translate(caller, axes.at[i].extent),
                  is_reduction ? TW_LOOP_SERIAL : TW_LOOP_PARALLEL, .is_reduction = is_reduction};
    origin.loop = axes.at[i].var->name;
    body = tw_for(caller->arena, origin, loop, body);
  }
  return body;
}

const TwStmt *tw_call_describe(TwArena *arena, const TwStmt *stmt) {
  const TwCall *call = &stmt->call;
  const TwKernel *description = call->intrinsic->description;
  const TwStage *stage = tw_kernel_find_stage(description, description->outputs.at[0]);
  Caller caller = bind_arguments(arena, call);
  TwExprs axes = tw_axes_to_indices(arena, stage->axes);
  const TwExpr *target = translate(&caller, tw_load(arena, stage->tensor, axes));
  const TwExpr *value = NULL;
  TwOrigin origin = stmt->origin;
  const TwStmt *init = NULL, *work = NULL;
  if (stage->reduction_axes.count == 0) {
    value = translate(&caller, stage->value);
    const TwExpr *applied = tw_apply_constants(arena, value);
    value = applied->op == TW_OP_CONST ? applied : value;
    work = tw_store(arena, origin, target->tensor, target->args, value, call->claim);
    return wrap_in_loops(&caller, origin, stage->axes, false, work);
  }
  if (call->mode != TW_CALL_UPDATE) {
    bool fills = call->mode == TW_CALL_INIT && origin.role == TW_ROLE_FILL;
    origin.role = fills ? TW_ROLE_FILL : TW_ROLE_INIT;
    value = tw_const(arena, target->type, tw_reducer_identity(stage->reducer, target->type));
    init = tw_store(arena, origin, target->tensor, target->args, value, call->claim);
  }
  if (call->mode != TW_CALL_INIT) {
    origin.role = TW_ROLE_UPDATE;
    value = tw_binary(arena, stage->reducer, target, translate(&caller, stage->value));
    work = tw_store(arena, origin, target->tensor, target->args, value, call->claim);
    work = wrap_in_loops(&caller, origin, stage->reduction_axes, true, work);
  }
  return wrap_in_loops(&caller, origin, stage->axes, false, tw_sequence(arena, init, work));
}

const TwExpr *tw_call_get_precondition(TwArena *arena, const TwCall *call) {
  Caller caller = bind_arguments(arena, call);
  TwExprs assumptions = call->intrinsic->description->assumptions;
  const TwExpr *all = NULL;
  for (int i = 0; i < call->sizes.count; i++)
    all = tw_and(arena, all, tw_binary(arena, TW_OP_GE, call->sizes.at[i], tw_int(arena, 0)));
  for (int i = 0; i < assumptions.count; i++)
    all = tw_and(arena, all, translate(&caller, assumptions.at[i]));
  return all;
}

bool tw_call_has_assumed_data(TwArena *arena, const TwKernel *kernel, const TwCall *call) {
  Caller caller = bind_arguments(arena, call);
  TwDataAssumptions all = call->intrinsic->description->data_assumptions;
  bool is_padded = !call->claim || call->claim->live || call->claim->live_point;
  for (int i = 0; call->mode != TW_CALL_INIT && i < all.count; i++) {
    const TwExpr *test = translate(&caller, all.at[i].test);
    for (int j = 0; j < call->operands.count; j++) {
      const TwOperand *view = &call->operands.at[j];
      if (view->formal == all.at[i].tensor)
        test = tw_expr_replace(arena, test, all.at[i].element,
                               tw_load(arena, view->buffer, view->origin));
    }
    if (!tw_data_is_known(kernel, test, is_padded))
      return false;
  }
  return true;
}

TwExprs tw_call_list_arguments(TwArena *arena, const TwCall *call) {
  TwExprs arguments = bind_arguments(arena, call).values;
  for (int i = 0; i < call->operands.count; i++)
    for (int d = 0; d < call->operands.at[i].origin.count; d++)
      tw_append(arena, &arguments, call->operands.at[i].origin.at[d]);
  return arguments;
}
