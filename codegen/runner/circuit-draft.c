#include "codegen/runner/circuit-draft.h"

#include "core/analysis/facts.h"
#include "core/analysis/linear.h"
#include "core/intrinsics/description.h"
#include "core/ir/attributes.h"
#include "core/ir/calls.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"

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
  const TwExpr *element = tw_load(arena, earlier, tw_axes_to_indices(arena, stage->axes));
  stage->value =
      tw_select(arena, is_inside, stage->value, tw_select(arena, is_corner, element, identity));
}

const TwStage *tw_describe_text(TwArena *arena, const TwStage *whole, TwCallMode mode,
                                const TwTensor *earlier) {
  if (mode == TW_CALL_BODY)
    return whole;
  TwStage *stage = tw_clone(arena, TwStage, whole);
  TwType type = stage->tensor->type;
  const TwExpr *identity = tw_const(arena, type, tw_reducer_identity(stage->reducer, type));
  if (mode == TW_CALL_UPDATE) {
    add_earlier_value(arena, stage, earlier, identity);
  } else {
    stage->reduction_axes = (TwAxes){0};
    stage->value = identity;
  }
  return stage;
}

const TwTensor *tw_describe_earlier(TwArena *arena, const TwTensor *output) {
  TwTensor *earlier = tw_clone(arena, TwTensor, output);
  earlier->kind = TW_TENSOR_INPUT;
  return earlier;
}

static const char *take_name(TwCircuitDraft *draft, const char *wanted) {
  const char *name = wanted;
  for (int i = 2; tw_strings_contain(draft->names, name); i++)
    name = tw_arena_printf(draft->arena, "%s%d", wanted, i);
  tw_append(draft->arena, &draft->names, name);
  return name;
}

static const char *name_for(TwCircuitDraft *draft, const TwCircuitNode *node, const char *formal) {
  const char *owner = node->call.part.intrinsic->description->name;
  return take_name(draft, node->is_subject ? formal
                                           : tw_arena_printf(draft->arena, "%s_%s", owner, formal));
}

static const TwExpr *restate_sizes(TwArena *arena, const TwCircuitNode *node, const TwExpr *expr) {
  return tw_expr_substitute(arena, expr, node->call.part.intrinsic->description->sizes,
                            node->call.sizes);
}

/* False if they contradict those that the kernel has. */
static bool assume_all(TwCircuitDraft *draft, TwExprs conditions) {
  TwArena *arena = draft->arena;
  g_autoptr(TwFacts) facts = tw_facts_new(arena, draft->kernel.sizes, draft->kernel.assumptions);
  for (int i = 0; i < conditions.count; i++) {
    if (tw_facts_prove(facts, conditions.at[i]))
      continue;
    if (tw_facts_prove(facts, tw_negate(arena, conditions.at[i])))
      return false;
    tw_facts_assume(facts, conditions.at[i]);
    tw_append(arena, &draft->kernel.assumptions, conditions.at[i]);
  }
  return true;
}

/* A size is an extent of the anchor, or else a new one. The compiler makes no call on the device
 * with a size of 0. */
static void bind_sizes(TwCircuitDraft *draft, TwCircuitNode *node, TwExprs formal, TwExprs actual,
                       TwExprs *conditions) {
  TwArena *arena = draft->arena;
  const TwIntrinsic *intrinsic = node->call.part.intrinsic;
  const TwKernel *description = intrinsic->description;
  for (int i = 0; i < description->sizes.count; i++) {
    const TwVar *size = description->sizes.at[i];
    int dimension = tw_exprs_find(formal, tw_var(arena, size));
    if (dimension >= 0) {
      tw_append(arena, &node->call.sizes, actual.at[dimension]);
    } else if (!node->has_inputs && !tw_intrinsic_output_uses(intrinsic, size)) {
      tw_append(arena, &node->call.sizes, tw_int(arena, description->samples.at[i].value));
    } else {
      size = tw_var_new(arena, name_for(draft, node, size->name), TW_INDEX);
      tw_append(arena, &draft->kernel.sizes, size);
      tw_append(arena, &node->call.sizes, tw_var(arena, size));
      tw_append(arena, conditions,
                tw_binary(arena, TW_OP_LE, tw_int(arena, 1), tw_var(arena, size)));
    }
  }
}

/* Loops can repeat a call only if its other operands are the processor's. */
static bool can_batch(const TwCircuitNode *node, int anchor) {
  for (int i = 0; i < node->call.part.intrinsic->demands.count; i++)
    if (i != anchor && node->call.part.memories[i])
      return false;
  return true;
}

bool tw_draft_start_node(TwCircuitDraft *draft, TwCircuitNode *node, int anchor, TwWire wire) {
  TwArena *arena = draft->arena;
  const TwIntrinsic *intrinsic = node->call.part.intrinsic;
  const TwKernel *description = intrinsic->description;
  node->wires = tw_new_array(arena, TwWire, intrinsic->demands.count);
  TwExprs formal = {0}, actual = {0}, conditions = {0};
  if (anchor >= 0) {
    node->wires[anchor] = wire;
    formal = intrinsic->demands.at[anchor].tensor->shape;
    for (int d = MIN(wire.value->shape.count - formal.count, 0); d < wire.value->shape.count; d++)
      tw_append(arena, d < wire.value->shape.count - formal.count ? &node->call.batch : &actual,
                d < 0 ? tw_int(arena, 1) : wire.value->shape.at[d]);
    if (intrinsic->demands.at[anchor].tensor->type != wire.value->type ||
        (node->call.batch.count > 0 && !can_batch(node, anchor)))
      return false;
  }
  if (description->stages.count != 1)
    return false;
  bind_sizes(draft, node, formal, actual, &conditions);
  for (int d = 0; d < formal.count; d++)
    tw_append(arena, &conditions,
              tw_binary(arena, TW_OP_EQ, restate_sizes(arena, node, formal.at[d]), actual.at[d]));
  for (int i = 0; i < description->assumptions.count; i++)
    tw_append(arena, &conditions, restate_sizes(arena, node, description->assumptions.at[i]));
  for (int i = 0; node->has_inputs && i < description->inputs.count; i++) {
    const TwVar *scalar = description->inputs.at[i].var;
    if (!scalar)
      continue;
    scalar = tw_var_new(arena, name_for(draft, node, scalar->name), scalar->type);
    tw_append(arena, &draft->kernel.inputs, (TwParam){.var = scalar});
    tw_append(arena, &node->call.scalars, tw_var(arena, scalar));
  }
  return assume_all(draft, conditions);
}

TwWire tw_draft_add_wire(TwCircuitDraft *draft, TwCircuitNode *node, int operand) {
  TwArena *arena = draft->arena;
  const TwTensor *formal = node->call.part.intrinsic->demands.at[operand].tensor;
  const TwMemory *memory = node->call.part.memories[operand];
  TwTensor *tensor = tw_new(arena, TwTensor);
  *tensor =
      (TwTensor){name_for(draft, node, formal->name), memory ? TW_TENSOR_SCRATCH : formal->kind,
                 formal->type, .shape = node->call.batch, .memory = memory};
  for (int d = 0; d < formal->shape.count; d++)
    tw_append(arena, &tensor->shape, restate_sizes(arena, node, formal->shape.at[d]));
  if (tensor->kind == TW_TENSOR_INPUT)
    tw_append(arena, &draft->kernel.inputs, (TwParam){.tensor = tensor});
  return node->wires[operand] = (TwWire){tensor, tensor};
}

TwWire tw_draft_add_earlier(TwCircuitDraft *draft, TwWire wire) {
  TwTensor *value = tw_clone(draft->arena, TwTensor, wire.value);
  value->name = take_name(draft, value->name);
  return (TwWire){value, wire.buffer};
}

typedef struct {
  TwArena *arena;
  const TwCircuitNode *node;
  TwExprs batch_indices;
} Rewiring;

static const TwTensor *find_value(const TwCircuitNode *node, const TwTensor *formal) {
  const TwIntrinsic *intrinsic = node->call.part.intrinsic;
  for (int i = 0; i < intrinsic->demands.count; i++)
    if (intrinsic->demands.at[i].tensor == formal)
      return node->wires[i].value;
  return NULL;
}

static const TwExpr *rewire_load(const TwExpr *expr, void *data) {
  const Rewiring *rewiring = data;
  const TwTensor *value = expr->op == TW_OP_LOAD ? find_value(rewiring->node, expr->tensor) : NULL;
  if (!value)
    return expr;
  TwExprs indices = rewiring->batch_indices;
  for (int d = expr->args.count + indices.count - value->shape.count; d < expr->args.count; d++)
    tw_append(rewiring->arena, &indices, expr->args.at[d]);
  return tw_load(rewiring->arena, value, indices);
}

/* The variables of the description, and what stands for them. */
static void list_values(TwArena *arena, const TwCircuitNode *node, TwVars *vars, TwExprs *values) {
  *vars = tw_kernel_list_vars(arena, node->call.part.intrinsic->description);
  *values = node->call.sizes;
  for (int i = 0; i < node->call.scalars.count; i++)
    tw_append(arena, values, node->call.scalars.at[i]);
  *vars = tw_list_copy(arena, ((TwVars){.at = vars->at, .count = values->count}));
}

static const TwStage *restate_stage(TwArena *arena, const TwCircuitNode *node) {
  const TwStage *own = tw_intrinsic_get_stage(node->call.part.intrinsic);
  TwStage *stage = tw_clone(arena, TwStage, own);
  stage->tensor = find_value(node, own->tensor);
  stage->axes = (TwAxes){0};
  for (int d = 0; d < stage->tensor->shape.count; d++)
    tw_append(arena, &stage->axes,
              (TwAxis){tw_var_new(arena, tw_arena_printf(arena, "d%d", d), TW_INDEX),
                       .extent = stage->tensor->shape.at[d]});
  TwExprs indices = tw_axes_to_indices(arena, stage->axes);
  TwVars vars;
  TwExprs values;
  list_values(arena, node, &vars, &values);
  for (int i = 0, d = indices.count - own->axes.count; i < own->axes.count; i++, d++) {
    tw_append(arena, &vars, own->axes.at[i].var);
    tw_append(arena, &values, d < 0 ? tw_int(arena, 0) : indices.at[d]);
  }
  stage->reduction_axes = tw_list_copy(arena, own->reduction_axes);
  for (int i = 0; i < own->reduction_axes.count; i++) {
    TwAxis *axis = &stage->reduction_axes.at[i];
    tw_append(arena, &vars, axis->var);
    axis->var = tw_var_new(arena, axis->var->name, TW_INDEX);
    axis->extent = restate_sizes(arena, node, axis->extent);
    tw_append(arena, &values, tw_var(arena, axis->var));
  }
  tw_stage_substitute(arena, stage, vars, values);
  Rewiring rewiring = {arena, node, {.at = indices.at, .count = node->call.batch.count}};
  stage->value = tw_expr_rewrite(
      stage->value, &(TwRewriter){arena, .after_expr = rewire_load, .data = &rewiring});
  return stage;
}

/* The input of which `value` is a copy, or NULL. */
static const TwTensor *find_source(const TwKernel *kernel, const TwTensor *value) {
  const TwStage *stage = tw_kernel_find_stage(kernel, value);
  if (!stage)
    return value->kind == TW_TENSOR_INPUT ? value : NULL;
  return stage->reduction_axes.count == 0 && stage->value->op == TW_OP_LOAD
             ? find_source(kernel, stage->value->tensor)
             : NULL;
}

static bool assume_data(TwCircuitDraft *draft, const TwCircuitNode *node) {
  TwArena *arena = draft->arena;
  TwDataAssumptions all = node->call.part.intrinsic->description->data_assumptions;
  TwVars vars;
  TwExprs values;
  list_values(arena, node, &vars, &values);
  for (int i = 0; node->has_inputs && i < all.count; i++) {
    TwDataAssumption assumption = all.at[i];
    assumption.test = tw_expr_substitute(arena, assumption.test, vars, values);
    if (!assumption.tensor)
      assumption.element =
          tw_expr_substitute(arena, tw_var(arena, assumption.element), vars, values)->var;
    else if (!(assumption.tensor =
                   find_source(&draft->kernel, find_value(node, assumption.tensor))))
      return false;
    tw_append(arena, &draft->kernel.data_assumptions, assumption);
  }
  return true;
}

bool tw_draft_finish_node(TwCircuitDraft *draft, TwCircuitNode *node, const TwTensor *earlier) {
  TwArena *arena = draft->arena;
  const TwIntrinsic *intrinsic = node->call.part.intrinsic;
  if (!assume_data(draft, node))
    return false;
  const TwStage *stage = restate_stage(arena, node);
  if (stage->tensor->kind == TW_TENSOR_OUTPUT) {
    earlier = tw_describe_earlier(arena, stage->tensor);
    tw_append(arena, &draft->kernel.inputs, (TwParam){.tensor = earlier});
    tw_append(arena, &draft->kernel.outputs, stage->tensor);
  }
  bool reduces = node->call.mode != TW_CALL_INIT && stage->reduction_axes.count > 0;
  if (reduces || !draft->circuit.stage)
    draft->circuit.stage = reduces ? stage : tw_describe_text(arena, stage, node->call.mode, NULL);
  tw_append(arena, &draft->kernel.stages, tw_describe_text(arena, stage, node->call.mode, earlier));
  for (int i = 0; i < intrinsic->description->constants.count; i++)
    tw_tensors_add(arena, &draft->kernel.constants, intrinsic->description->constants.at[i]);
  for (int i = 0; i < intrinsic->demands.count; i++)
    tw_append(arena, &node->call.tensors, node->wires[i].buffer);
  tw_append(arena, &draft->circuit.calls, node->call);
  if (node->is_subject)
    draft->circuit.subject = node->call;
  return true;
}
