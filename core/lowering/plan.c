#include "core/lowering/plan.h"

#include "core/base/limits.h"

G_STATIC_ASSERT(TW_MAX_LOOPS_PER_STAGE < 64);

const TwVar *tw_plan_add_root(TwArena *arena, TwPlanStage *stage, const char *name,
                              bool is_reduction) {
  const TwVar *var = tw_var_new(arena, name, TW_INDEX);
  tw_append(arena, &stage->roots, var);
  tw_append(arena, &stage->loops, (TwPlanLoop){var, is_reduction, .step = stage->step});
  stage->spatial_count += !is_reduction;
  return var;
}

TwPlanStage tw_plan_stage_from_definition(TwArena *arena, const TwStage *definition, int step) {
  TwPlanStage stage = {definition->tensor->name, TW_STAGE_COMPUTED, definition->tensor, definition,
                       .step = step};
  for (int i = 0; i < definition->axes.count; i++)
    tw_plan_add_root(arena, &stage, definition->axes.at[i].var->name, false);
  for (int i = 0; i < definition->reduction_axes.count; i++)
    tw_plan_add_root(arena, &stage, definition->reduction_axes.at[i].var->name, true);
  return stage;
}

TwPlan *tw_plan_new(TwArena *arena, const TwKernel *kernel) {
  TwPlan *plan = tw_new(arena, TwPlan);
  *plan = (TwPlan){arena, kernel, .assumptions = tw_list_copy(arena, kernel->assumptions)};
  for (int i = 0; i < kernel->stages.count; i++)
    tw_append(arena, &plan->stages, tw_plan_stage_from_definition(arena, kernel->stages.at[i], 0));
  return plan;
}

TwPlan *tw_plan_copy(TwArena *arena, const TwPlan *plan) {
  TwPlan *copy = tw_clone(arena, TwPlan, plan);
  tw_arena_keep(arena, plan->arena);
  copy->arena = arena;
  copy->stages = tw_list_copy(arena, plan->stages);
  return copy;
}

TwPlanStage *tw_plan_find_stage(const TwPlan *plan, const char *name) {
  for (int i = 0; i < plan->stages.count; i++)
    if (g_str_equal(plan->stages.at[i].name, name))
      return &plan->stages.at[i];
  return NULL;
}

TwPlanStage *tw_plan_find_producer(const TwPlan *plan, const TwTensor *tensor) {
  for (int i = 0; i < plan->stages.count; i++)
    if (plan->stages.at[i].tensor == tensor && plan->stages.at[i].kind == TW_STAGE_COMPUTED)
      return &plan->stages.at[i];
  return NULL;
}

TwPlanStage *tw_plan_find_owner(const TwPlan *plan, const TwVar *loop) {
  for (int i = 0; loop && i < plan->stages.count; i++)
    if (tw_plan_stage_find_level(&plan->stages.at[i], loop) >= 0)
      return &plan->stages.at[i];
  return NULL;
}

const char *tw_plan_name_place(TwArena *arena, const TwPlan *plan, const TwVar *place) {
  return place ? tw_arena_printf(arena, "%s.%s", tw_plan_find_owner(plan, place)->name, place->name)
               : "root";
}

int tw_plan_stage_find_level(const TwPlanStage *stage, const TwVar *loop) {
  for (int i = 0; i < stage->loops.count; i++)
    if (stage->loops.at[i].var == loop)
      return i;
  return -1;
}

int tw_plan_stage_find_reduction(const TwPlanStage *stage) {
  int level = 0;
  while (level < stage->loops.count && !stage->loops.at[level].is_reduction)
    level++;
  return level;
}

static bool is_among(const TwVar *const *vars, int count, const TwVar *var) {
  for (int i = 0; i < count; i++)
    if (vars[i] == var)
      return true;
  return false;
}

TwLoopSet tw_plan_stage_find_heirs(const TwPlanStage *stage, const TwVar *var) {
  const TwVar *heirs[1 + 2 * TW_MAX_SPLITS_PER_STAGE] = {var};
  int count = 1;
  for (int i = 0; i < stage->relations.count; i++) {
    const TwRelation *relation = &stage->relations.at[i];
    if (relation->kind == TW_RELATION_FUSE) {
      if (is_among(heirs, count, relation->outer) || is_among(heirs, count, relation->inner))
        heirs[count++] = relation->whole;
    } else if (is_among(heirs, count, relation->whole)) {
      heirs[count++] = relation->outer;
      heirs[count++] = relation->inner;
    }
  }
  TwLoopSet set = 0;
  for (int i = 0; i < stage->loops.count; i++)
    set |= (TwLoopSet)is_among(heirs, count, stage->loops.at[i].var) << i;
  return set;
}

TwLoopSet tw_loops_inside(int level) {
  return ~(TwLoopSet)0 << (level + 1);
}

int tw_loop_set_outermost(TwLoopSet set) {
  return set ? __builtin_ctzll(set) : -1;
}

int tw_loop_set_innermost(TwLoopSet set) {
  return set ? 63 - __builtin_clzll(set) : -1;
}
