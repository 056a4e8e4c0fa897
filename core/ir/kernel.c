#include "core/ir/kernel.h"

#include <string.h>

void tw_program_unref(TwProgram *program) {
  tw_arena_unref(program->arena);
}

/* The position of `name`, or -1 with an error that starts with `complaint`, a format. */
static int find_name(TwStrings names, const char *name, const char *complaint, GError **error) {
  for (int i = 0; i < names.count; i++)
    if (strcmp(names.at[i], name) == 0)
      return i;
  g_autofree char *suggestion = tw_suggest_names(name, names);
  g_autofree char *start = g_strdup_printf(complaint, name);
  tw_fail(error, TW_ERROR_INPUT, NULL, "%s%s", start, suggestion);
  return -1;
}

const TwKernel *tw_program_find_kernel(const TwProgram *program, const char *name, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings names = {0};
  for (int i = 0; i < program->kernels.count; i++)
    tw_append(arena, &names, program->kernels.at[i]->name);
  int found = find_name(names, name, _("there is no kernel named %s."), error);
  return found < 0 ? NULL : program->kernels.at[found];
}

const TwIntrinsic *tw_program_find_intrinsic(const TwProgram *program, const char *name,
                                             GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings names = {0};
  for (int i = 0; i < program->intrinsics.count; i++)
    tw_append(arena, &names, program->intrinsics.at[i]->description->name);
  int found = find_name(names, name, _("there is no intrinsic named %s."), error);
  return found < 0 ? NULL : program->intrinsics.at[found];
}

const TwMemory *tw_program_find_memory(const TwProgram *program, const char *name, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings names = {0};
  for (int i = 0; i < program->memories.count; i++)
    tw_append(arena, &names, program->memories.at[i]->name);
  int found = find_name(names, name, _("there is no memory named %s."), error);
  return found < 0 ? NULL : program->memories.at[found];
}

TwVars tw_kernel_list_vars(TwArena *arena, const TwKernel *kernel) {
  TwVars vars = tw_list_copy(arena, kernel->sizes);
  for (int i = 0; i < kernel->inputs.count; i++)
    if (kernel->inputs.at[i].var)
      tw_append(arena, &vars, kernel->inputs.at[i].var);
  return vars;
}

TwBindings tw_kernel_complete_sizes(TwArena *arena, const TwKernel *kernel, TwBindings given) {
  TwBindings sizes = tw_list_copy(arena, kernel->samples);
  for (int i = 0; i < sizes.count; i++)
    if (tw_bindings_find(given, sizes.at[i].var))
      sizes.at[i] = *tw_bindings_find(given, sizes.at[i].var);
  return sizes;
}

TwExprs tw_axes_to_indices(TwArena *arena, TwAxes axes) {
  TwExprs indices = {0};
  for (int i = 0; i < axes.count; i++)
    tw_append(arena, &indices, tw_var(arena, axes.at[i].var));
  return indices;
}

const TwStage *tw_kernel_find_stage(const TwKernel *kernel, const TwTensor *tensor) {
  for (int i = 0; i < kernel->stages.count; i++)
    if (kernel->stages.at[i]->tensor == tensor)
      return kernel->stages.at[i];
  return NULL;
}

bool tw_kernel_has_recurrence(const TwKernel *kernel) {
  for (int i = 0; i < kernel->stages.count; i++)
    if (kernel->stages.at[i]->recurrence)
      return true;
  return false;
}

bool tw_kernel_has_data_ends(const TwKernel *kernel) {
  for (int i = 0; i < kernel->stages.count; i++)
    if (kernel->stages.at[i]->data_ends.count > 0)
      return true;
  return false;
}

bool tw_kernel_works_in_place(const TwKernel *kernel) {
  for (int i = 0; i < kernel->outputs.count; i++)
    if (kernel->outputs.at[i]->home)
      return true;
  return false;
}

TwValue tw_reducer_identity(TwOp reducer, TwType type) {
  if (reducer == TW_OP_MAX)
    return tw_type_lowest(type);
  if (reducer == TW_OP_MIN)
    return tw_type_highest(type);
  return tw_value_cast(TW_I64, type, (TwValue){.i = reducer == TW_OP_MUL});
}

const TwTargetBlock *tw_target_blocks_find(TwTargetBlocks blocks, const char *name) {
  for (int i = 0; i < blocks.count; i++)
    if (g_str_equal(blocks.at[i]->name, name))
      return blocks.at[i];
  return NULL;
}
