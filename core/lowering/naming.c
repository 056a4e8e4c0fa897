#include "core/lowering/naming.h"

const TwTensor *tw_kernel_find_given(const TwKernel *kernel, const char *name) {
  for (int i = 0; i < kernel->constants.count; i++)
    if (g_str_equal(kernel->constants.at[i]->name, name))
      return kernel->constants.at[i];
  for (int i = 0; i < kernel->inputs.count; i++)
    if (kernel->inputs.at[i].tensor && g_str_equal(kernel->inputs.at[i].tensor->name, name))
      return kernel->inputs.at[i].tensor;
  return NULL;
}

bool tw_plan_has_name(const TwPlan *plan, const char *name) {
  const TwKernel *kernel = plan->kernel;
  for (int i = 0; i < kernel->sizes.count; i++)
    if (g_str_equal(kernel->sizes.at[i]->name, name))
      return true;
  for (int i = 0; i < kernel->inputs.count; i++)
    if (kernel->inputs.at[i].var && g_str_equal(kernel->inputs.at[i].var->name, name))
      return true;
  return tw_plan_find_stage(plan, name) || tw_kernel_find_given(kernel, name);
}

const char *tw_plan_name_stage(TwArena *arena, const TwPlan *plan, const char *base,
                               const char *suffix) {
  const char *name = tw_arena_printf(arena, "%s%s", base, suffix);
  for (int number = 2; tw_plan_has_name(plan, name); number++)
    name = tw_arena_printf(arena, "%s%s%d", base, suffix, number);
  return name;
}
