/* The names that are taken in a plan, and new ones for the stages that steps add. */
#pragma once

#include "core/lowering/plan.h"

/* The input or table of that name, or NULL. */
const TwTensor *tw_kernel_find_given(const TwKernel *kernel, const char *name);
bool tw_plan_has_name(const TwPlan *plan, const char *name);
/* `base` and `suffix`, with a number if that name is taken. */
const char *tw_plan_name_stage(TwArena *arena, const TwPlan *plan, const char *base,
                               const char *suffix);
