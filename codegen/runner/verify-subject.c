#include "codegen/runner/verify-subject.h"

#include "core/intrinsics/description.h"
#include "core/passes/backend/backend.h"

/* The earlier value is one more term, at the point just past the end of every reduction axis, so
 * that the interpreter allows for its being added in any order. */
static void add_earlier_value(TwArena *arena, TwStage *stage, const TwTensor *earlier,
                              const TwExpr *identity) {
  const TwExpr *is_inside = NULL, *is_corner = NULL;
  stage->reduction_axes = tw_list_copy(arena, stage->reduction_axes);
  for (int i = 0; i < stage->reduction_axes.count; i++) {
    TwAxis *axis = &stage->reduction_axes.at[i];
    const TwExpr *index = tw_var(arena, axis->var);
    is_inside = tw_and(arena, is_inside, tw_binary(arena, TW_OP_LT, index, axis->extent));
    is_corner = tw_and(arena, is_corner, tw_binary(arena, TW_OP_EQ, index, axis->extent));
    axis->extent = tw_offset(arena, axis->extent, 1);
  }
  TwExprs element = {0};
  for (int i = 0; i < stage->axes.count; i++)
    tw_append(arena, &element, tw_var(arena, stage->axes.at[i].var));
  stage->value = tw_select(arena, is_inside, stage->value,
                           tw_select(arena, is_corner, tw_load(arena, earlier, element), identity));
}

static const TwKernel *describe_mode(TwArena *arena, const TwIntrinsic *intrinsic,
                                     TwCallMode mode) {
  TwKernel *kernel = tw_clone(arena, TwKernel, intrinsic->description);
  const TwStage *whole = tw_intrinsic_get_stage(intrinsic);
  TwStage *stage = tw_clone(arena, TwStage, whole);
  TwTensor *earlier = tw_clone(arena, TwTensor, stage->tensor);
  earlier->kind = TW_TENSOR_INPUT;
  tw_append(arena, &kernel->inputs, (TwParam){.tensor = earlier});
  if (mode == TW_CALL_BODY)
    return kernel;

  TwType type = stage->tensor->type;
  const TwExpr *identity = tw_const(arena, type, tw_reducer_identity(stage->reducer, type));
  if (mode == TW_CALL_UPDATE) {
    add_earlier_value(arena, stage, earlier, identity);
  } else {
    stage->reduction_axes = (TwAxes){0};
    stage->value = identity;
  }
  kernel->stages = tw_list_copy(arena, kernel->stages);
  for (int i = 0; i < kernel->stages.count; i++)
    if (kernel->stages.at[i] == whole)
      kernel->stages.at[i] = stage;
  return kernel;
}

static const TwVar *add_size(TwArena *arena, TwFunc *func, const TwTensor *tensor,
                             const char *role) {
  const TwVar *var =
      tw_var_new(arena, tw_arena_printf(arena, "%s_%s", tensor->name, role), TW_INDEX);
  tw_append(arena, &func->params, (TwParam){.var = var});
  return var;
}

static TwSubjectView make_view(TwArena *arena, TwFunc *func, TwDemand demand) {
  TwSubjectView view = {.demand = demand};
  view.length = add_size(arena, func, demand.tensor, "length");
  view.offset = add_size(arena, func, demand.tensor, "start");
  for (int i = 0; i < demand.tensor->shape.count; i++)
    tw_append(arena, &view.strides,
              add_size(arena, func, demand.tensor, tw_arena_printf(arena, "step%d", i)));
  TwTensor *buffer = tw_clone(arena, TwTensor, demand.tensor);
  buffer->shape = tw_list_copy(arena, TW_EXPRS(tw_var(arena, view.length)));
  view.buffer = buffer;
  return view;
}

/* The lengths of the copies vary, so they get no layout. */
static const TwMemory *lift_capacity(TwArena *arena, const TwCall *call, const TwMemory *memory) {
  for (int i = 0; i < call->operands.count; i++)
    if (call->intrinsic->demands.at[i].memory == memory)
      return call->operands.at[i].buffer->memory;
  TwMemory *unlimited = tw_clone(arena, TwMemory, memory);
  unlimited->capacity = 0;
  unlimited->is_device = false;
  return unlimited;
}

static TwOperand make_operand(TwArena *arena, const TwCall *call, const TwSubjectView *view) {
  TwOperand operand = {.formal = view->demand.tensor, .buffer = view->buffer};
  tw_append(arena, &operand.origin, tw_var(arena, view->offset));
  for (int i = 0; i < view->strides.count; i++)
    tw_append(arena, &operand.steps,
              tw_offset(arena, tw_var(arena, view->strides.at[i]), -TW_STRIDE_BIAS));
  if (view->demand.memory) {
    TwTensor *copy = tw_clone(arena, TwTensor, view->buffer);
    copy->name = tw_arena_printf(arena, "%s_copy", copy->name);
    copy->kind = TW_TENSOR_SCRATCH;
    copy->memory = lift_capacity(arena, call, view->demand.memory);
    copy->align = view->demand.align;
    operand.buffer = copy;
  }
  return operand;
}

static const TwStmt *copy_all(TwArena *arena, const TwTensor *to, const TwTensor *from) {
  const TwVar *var = tw_var_new(arena, "element", TW_INDEX);
  const TwExpr *index = tw_var(arena, var);
  TwOrigin origin = {.role = TW_ROLE_COPY};
  return tw_for(
      arena, origin, (TwFor){var, tw_int(arena, 0), to->shape.at[0], .bound = 0},
      tw_store(arena, origin, to, TW_EXPRS(index), tw_load(arena, from, TW_EXPRS(index)), NULL));
}

/* An operand that must be in a memory of the user's is copied there and back. */
static const TwStmt *make_body(TwArena *arena, const TwSubject *subject, TwCall call) {
  const TwStmt *body = tw_call(arena, (TwOrigin){0}, call, NULL);
  for (int i = 0; i < call.operands.count; i++) {
    const TwTensor *outer = subject->views.at[i].buffer, *inner = call.operands.at[i].buffer;
    if (inner == outer)
      continue;
    body = tw_sequence(arena, copy_all(arena, inner, outer), body);
    if (outer->kind == TW_TENSOR_OUTPUT)
      body = tw_sequence(arena, body, copy_all(arena, outer, inner));
    body = tw_alloc(arena, (TwOrigin){0}, inner, body);
  }
  return body;
}

bool tw_subject_init(TwSubject *subject, TwArena *arena, const TwIntrinsic *intrinsic,
                     const TwImpl *impl, TwCallMode mode, const TwTarget *target, GError **error) {
  const TwKernel *description = intrinsic->description;
  *subject = (TwSubject){intrinsic, impl, mode, .kernel = describe_mode(arena, intrinsic, mode)};
  TwFunc *func = tw_new(arena, TwFunc);
  *func = (TwFunc){arena, tw_arena_printf(arena, "verify%d_%s", mode, description->name),
                   description, .constants = description->constants};
  TwCall call = {intrinsic, mode, .impl = impl};
  for (int i = 0; i < description->sizes.count; i++) {
    tw_append(arena, &func->params, (TwParam){.var = description->sizes.at[i]});
    tw_append(arena, &call.sizes, tw_var(arena, description->sizes.at[i]));
  }
  for (int i = 0; i < intrinsic->demands.count; i++) {
    tw_append(arena, &subject->views, make_view(arena, func, intrinsic->demands.at[i]));
    tw_append(arena, &call.operands, make_operand(arena, &call, &subject->views.at[i]));
  }
  int view = 0;
  for (int i = 0; i < description->inputs.count; i++) {
    TwParam param = description->inputs.at[i];
    if (param.var)
      tw_append(arena, &call.scalars, tw_var(arena, param.var));
    else
      param.tensor = subject->views.at[view++].buffer;
    tw_append(arena, &func->params, param);
  }
  tw_append(arena, &func->params, (TwParam){.tensor = subject->views.at[view].buffer});
  func->body = make_body(arena, subject, call);
  subject->func = tw_plan_storage(arena, func, target, error);
  return subject->func != NULL;
}
