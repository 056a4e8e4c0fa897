#include "core/intrinsics/description.h"

#include "core/ir/print.h"
#include "core/ir/reducer.h"
#include "core/ir/walk.h"

const TwStage *tw_intrinsic_get_stage(const TwIntrinsic *intrinsic) {
  return tw_kernel_find_stage(intrinsic->description, intrinsic->description->outputs.at[0]);
}

int tw_stage_count_axes(const TwStage *stage) {
  return stage->axes.count + stage->reduction_axes.count;
}

TwAxis tw_stage_get_axis(const TwStage *stage, int index) {
  return index < stage->axes.count ? stage->axes.at[index]
                                   : stage->reduction_axes.at[index - stage->axes.count];
}

bool tw_intrinsic_is_access(const TwIntrinsic *intrinsic) {
  const TwKernel *description = intrinsic->description;
  const TwStage *stage = tw_intrinsic_get_stage(intrinsic);
  return description->stages.count == 1 && description->inputs.count == 1 &&
         description->sizes.count == 0 && tw_stage_count_axes(stage) == 0 &&
         stage->value->op == TW_OP_LOAD && stage->value->args.count == 0 &&
         stage->value->tensor == description->inputs.at[0].tensor;
}

int tw_intrinsic_count_read_tensors(const TwIntrinsic *intrinsic) {
  bool reduces = intrinsic->description->stages.count > 1 ||
                 tw_intrinsic_get_stage(intrinsic)->reduction_axes.count > 0;
  return reduces ? -1 : intrinsic->demands.count - 1;
}

bool tw_intrinsic_can_update(const TwIntrinsic *intrinsic) {
  for (int i = 0; i < intrinsic->impls.count; i++)
    if (intrinsic->impls.at[i].update)
      return true;
  return intrinsic->impls.count == 0;
}

static void append_axes(GString *text, TwAxes axes) {
  for (int i = 0; i < axes.count; i++) {
    g_autofree char *extent = tw_expr_to_text(axes.at[i].extent);
    g_string_append_printf(text, "%s%s < %s", i ? ", " : "", axes.at[i].var->name, extent);
  }
}

char *tw_intrinsic_summarize(const TwIntrinsic *intrinsic) {
  const TwStage *stage = tw_intrinsic_get_stage(intrinsic);
  g_autofree char *value = tw_expr_to_text(stage->value);
  GString *text = g_string_new(stage->tensor->name);
  g_string_append_c(text, '[');
  append_axes(text, stage->axes);
  g_string_append(text, "] = ");
  if (stage->reduction_axes.count == 0)
    return g_string_free(g_string_append(text, value), FALSE);
  g_string_append_printf(text, "%s(", tw_spell_reducer(stage->reducer));
  append_axes(text, stage->reduction_axes);
  g_string_append_printf(text, ", %s)", value);
  return g_string_free(text, FALSE);
}

/* Any other size must be declared. */
static bool is_extent_of_input(const TwKernel *description, const TwVar *size) {
  for (int i = 0; i < description->inputs.count; i++) {
    const TwTensor *tensor = description->inputs.at[i].tensor;
    if (tensor && tw_exprs_use_var(tensor->shape, size))
      return true;
  }
  return false;
}

static void append_parameters(GString *text, TwArena *arena, const TwKernel *description) {
  TwStrings parts = {0};
  for (int i = 0; i < description->inputs.count; i++) {
    TwParam input = description->inputs.at[i];
    g_autofree char *type = input.tensor ? tw_tensor_type_to_text(input.tensor)
                                         : g_strdup(tw_type_name(input.var->type));
    tw_append(arena, &parts,
              tw_arena_printf(arena, "%s: %s", input.tensor ? input.tensor->name : input.var->name,
                              type));
  }
  for (int i = 0; i < description->sizes.count; i++)
    if (!is_extent_of_input(description, description->sizes.at[i]))
      tw_append(arena, &parts, tw_arena_printf(arena, "%s: size", description->sizes.at[i]->name));
  g_autofree char *list = tw_join_names(parts, parts.count);
  g_string_append(text, list);
}

void tw_intrinsic_append_description(GString *text, const TwIntrinsic *intrinsic) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwKernel *description = intrinsic->description;
  g_string_append_printf(text, "intrinsic %s(", description->name);
  append_parameters(text, arena, description);
  g_string_append_printf(text, ") -> %s {\n", description->outputs.at[0]->name);
  for (int i = 0; i < description->assumptions.count; i++)
    g_string_append_printf(text, "  assume %s\n", tw_spell(arena, description->assumptions.at[i]));
  for (int i = 0; i < description->data_assumptions.count; i++)
    g_string_append_printf(text, "  assume %s\n",
                           tw_spell(arena, description->data_assumptions.at[i].test));
  for (int i = 0; i < intrinsic->demands.count; i++)
    if (intrinsic->demands.at[i].strided)
      g_string_append_printf(text, "  strided %s\n", intrinsic->demands.at[i].tensor->name);
  g_autofree char *summary = tw_intrinsic_summarize(intrinsic);
  g_string_append_printf(text, "  %s\n", summary);
}

const char *tw_spell(TwArena *arena, const TwExpr *expr) {
  return tw_arena_adopt(arena, tw_expr_to_text(expr), g_free);
}

const char *tw_spell_reducer(TwOp reducer) {
  const TwReducer *row = tw_reducer_get(reducer);
  return row ? row->name : tw_op_name(reducer);
}
