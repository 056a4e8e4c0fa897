/* Lowering decides which copies are needed. One is added for each input that it refuses to have
 * overwritten, and is dropped once the plan is accepted without it. So y[i] = x[i - 1], stored in
 * x, starts with a copy x_old of all of x, which a step that caches enough of x or y takes away. */
#include "core/schedule/old-copies.h"

#include "core/lowering/dependence.h"
#include "core/lowering/lower.h"
#include "core/lowering/naming.h"
#include "core/schedule/words.h"

static bool is_old_copy(const TwPlanStage *stage) {
  return !stage->definition && stage->step == 0;
}

static bool has_old_copy(const TwPlan *plan, const TwTensor *input) {
  for (int i = plan->kernel->stages.count; i < plan->stages.count; i++)
    if (plan->stages.at[i]->tensor == input)
      return true;
  return false;
}

/* An input that the plan would read after overwriting it; or NULL. */
static const TwTensor *find_overwritten(const TwPlan *plan) {
  g_autoptr(TwArena) scratch = tw_arena_new();
  g_autoptr(GError) error = NULL;
  tw_lower(scratch, plan, &error);
  const TwConflict *conflict = error ? tw_error_get_detail(error, TW_DETAIL_CONFLICT) : NULL;
  TwTensors outputs = plan->kernel->outputs;
  for (int i = 0; conflict && i < outputs.count; i++)
    if (outputs.at[i]->home && g_str_equal(outputs.at[i]->home->name, conflict->tensor))
      return outputs.at[i]->home;
  return NULL;
}

void tw_plan_add_old_copies(TwPlan *plan) {
  TwArena *arena = plan->arena;
  if (!tw_kernel_works_in_place(plan->kernel))
    return;
  for (const TwTensor *input; (input = find_overwritten(plan)) && !has_old_copy(plan, input);) {
    TwPlanStage copy = {tw_plan_name_stage(arena, plan, input->name, "_old"), TW_STAGE_CACHE_READ,
                        .tensor = input};
    for (int i = 0; i < input->shape.count; i++)
      tw_plan_add_root(arena, &copy, tw_arena_printf(arena, "d%d", i), false);
    tw_plan_put(plan, plan->stages.count, copy);
  }
  tw_plan_find_guests(plan);
}

/* Whether any step has changed the copy, or relies on it. */
static bool is_in_use(const TwPlan *plan, const TwPlanStage *copy) {
  bool is_used = copy->is_scheduled || copy->place || copy->has_store_place || copy->partner_loop ||
                 copy->storage_order.count > 0;
  for (int i = 0; i < plan->stages.count; i++) {
    const TwPlanStage *other = plan->stages.at[i];
    is_used |= tw_plan_stage_find_level(copy, other->place) >= 0 ||
               tw_plan_stage_find_level(copy, other->store_place) >= 0 ||
               tw_plan_stage_find_level(copy, other->partner_loop) >= 0;
  }
  for (int i = 0; i < plan->prefetches.count; i++)
    is_used |= g_str_equal(plan->prefetches.at[i].buffer, copy->name) ||
               tw_plan_stage_find_level(copy, plan->prefetches.at[i].place) >= 0;
  for (int i = 0; i < plan->replacements.count; i++)
    is_used |= g_str_equal(plan->replacements.at[i].tensor, copy->name);
  return is_used;
}

/* The stages after it move up, and so must all that holds their indices. */
static const TwPlan *leave_out(const TwPlan *plan, const TwPlanStage *copy) {
  TwPlan *rest = tw_plan_copy(plan->arena, plan);
  rest->stages = (TwPlanStages){0};
  rest->guests = (TwInts){0};
  for (int i = 0; i < plan->stages.count; i++) {
    if (plan->stages.at[i] == copy)
      continue;
    TwPlanStage *stage = tw_clone(plan->arena, TwPlanStage, plan->stages.at[i]);
    stage->index = rest->stages.count;
    tw_append(plan->arena, &rest->stages, stage);
    if (tw_plan_stage_is_guest(stage))
      tw_append(plan->arena, &rest->guests, stage->index);
  }
  rest->recurrences = tw_list_copy(plan->arena, plan->recurrences);
  for (int i = 0; i < rest->recurrences.count; i++) {
    TwInts members = rest->recurrences.at[i] = tw_list_copy(plan->arena, plan->recurrences.at[i]);
    for (int j = 0; j < members.count; j++)
      members.at[j] -= members.at[j] > copy->index;
  }
  return rest;
}

const TwPlan *tw_plan_drop_old_copies(const TwPlan *plan) {
  for (int i = plan->stages.count - 1; i >= plan->kernel->stages.count; i--) {
    if (!is_old_copy(plan->stages.at[i]) || is_in_use(plan, plan->stages.at[i]))
      continue;
    g_autoptr(TwArena) scratch = tw_arena_new();
    const TwPlan *rest = leave_out(plan, plan->stages.at[i]);
    plan = tw_lower(scratch, rest, NULL) ? rest : plan;
  }
  return plan;
}
