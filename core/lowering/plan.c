#include "core/lowering/plan.h"

#include "core/base/limits.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"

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
  stage.recurrence = definition->recurrence;
  stage.shared_depth = definition->shared_axes;
  for (int i = 0; i < definition->axes.count; i++)
    tw_plan_add_root(arena, &stage, definition->axes.at[i].var->name, false);
  for (int i = 0; i < definition->reduction_axes.count; i++)
    tw_plan_add_root(arena, &stage, definition->reduction_axes.at[i].var->name, true);
  return stage;
}

static TwParams list_params(TwArena *arena, const TwKernel *kernel) {
  TwParams params = {0};
  for (int i = 0; i < kernel->sizes.count; i++)
    tw_append(arena, &params, (TwParam){.var = kernel->sizes.at[i]});
  for (int i = 0; i < kernel->inputs.count; i++)
    tw_append(arena, &params, kernel->inputs.at[i]);
  for (int i = 0; i < kernel->outputs.count; i++)
    tw_append(arena, &params, (TwParam){.tensor = kernel->outputs.at[i]});
  return params;
}

TwPlan *tw_plan_new(TwArena *arena, const TwKernel *kernel) {
  TwPlan *plan = tw_new(arena, TwPlan);
  *plan = (TwPlan){arena, kernel, list_params(arena, kernel),
                   .assumptions = tw_list_copy(arena, kernel->assumptions), .whole = plan};
  plan->index_of_name = tw_arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal),
                                       (GDestroyNotify)g_hash_table_unref);
  TwInts *adjacent = tw_new_array(arena, TwInts, kernel->stages.count);
  for (int i = 0; i < kernel->stages.count; i++) {
    const TwPlanStage *stage =
        tw_plan_put(plan, i, tw_plan_stage_from_definition(arena, kernel->stages.at[i], 0));
    g_hash_table_insert(plan->index_of_name, (void *)stage->name, GINT_TO_POINTER(i + 1));
    while (plan->recurrences.count < stage->recurrence)
      tw_append(arena, &plan->recurrences, (TwInts){0});
    if (stage->recurrence)
      tw_append(arena, &plan->recurrences.at[stage->recurrence - 1], i);
  }
  for (int i = 0; i < kernel->stages.count; i++) {
    const TwPlanStage *stage = plan->stages.at[i];
    for (int j = 0; j < stage->reads.count; j++) {
      const TwPlanStage *source = tw_plan_find_stage(plan, stage->reads.at[j]->name);
      if (!source)
        continue;
      tw_append(arena, &adjacent[i], source->index);
      tw_append(arena, &adjacent[source->index], i);
    }
  }
  plan->adjacent = adjacent;
  return plan;
}

TwPlan *tw_plan_copy(TwArena *arena, const TwPlan *plan) {
  TwPlan *copy = tw_clone(arena, TwPlan, plan);
  tw_arena_keep(arena, plan->arena);
  copy->arena = arena;
  copy->stages = tw_list_copy(arena, plan->stages);
  copy->earlier = plan;
  copy->changed = (TwInts){0};
  copy->whole = copy;
  return copy;
}

TwPlanStage *tw_plan_edit(TwPlan *plan, const TwPlanStage *stage) {
  int index = stage->index;
  if (index < plan->earlier->stages.count &&
      plan->stages.at[index] == plan->earlier->stages.at[index]) {
    plan->stages.at[index] = tw_clone(plan->arena, TwPlanStage, stage);
    tw_append(plan->arena, &plan->changed, index);
  }
  return (TwPlanStage *)plan->stages.at[index];
}

bool tw_plan_stage_is_guest(const TwPlanStage *stage) {
  return stage->step > 0 || !stage->definition || stage->place || stage->store_place ||
         stage->scattered_count > 0 || stage->partner_loop;
}

void tw_plan_find_guests(TwPlan *plan) {
  bool is_needed = false;
  for (int i = 0; i < plan->changed.count; i++)
    is_needed |= tw_plan_stage_is_guest(plan->stages.at[plan->changed.at[i]]);
  if (is_needed)
    plan->guests = (TwInts){0};
  for (int i = 0; is_needed && i < plan->stages.count; i++)
    if (tw_plan_stage_is_guest(plan->stages.at[i]))
      tw_append(plan->arena, &plan->guests, i);
}

TwPlanStage *tw_plan_put(TwPlan *plan, int index, TwPlanStage stage) {
  TwArena *arena = plan->arena;
  stage.index = index;
  stage.reads = (TwTensors){0};
  if (!stage.definition)
    tw_append(arena, &stage.reads, stage.tensor);
  TwExprs loads = stage.definition ? tw_stage_list_loads(arena, stage.definition) : (TwExprs){0};
  for (int i = 0; i < loads.count; i++)
    tw_append(arena, &stage.reads, loads.at[i]->tensor);
  if (index < plan->stages.count)
    return memcpy(tw_plan_edit(plan, &stage), &stage, sizeof stage);
  TwPlanStage *added = tw_clone(arena, TwPlanStage, &stage);
  tw_append(arena, &plan->stages, added);
  tw_append(arena, &plan->changed, index);
  return added;
}

const TwPlanStage *tw_plan_find_stage(const TwPlan *plan, const char *name) {
  TwPlanStages stages = plan->whole->stages;
  int number = GPOINTER_TO_INT(g_hash_table_lookup(plan->index_of_name, name));
  for (int i = plan->kernel->stages.count; !number && i < stages.count; i++)
    if (g_str_equal(stages.at[i]->name, name))
      return stages.at[i];
  return number ? stages.at[number - 1] : NULL;
}

const TwPlanStage *tw_plan_find_producer(const TwPlan *plan, const TwTensor *tensor) {
  for (int i = 0; i < plan->stages.count; i++)
    if (plan->stages.at[i]->tensor == tensor && plan->stages.at[i]->definition)
      return plan->stages.at[i];
  return NULL;
}

const TwPlanStage *tw_plan_find_owner(const TwPlan *plan, const TwVar *loop) {
  for (int i = 0; loop && i < plan->stages.count; i++)
    if (tw_plan_stage_find_level(plan->stages.at[i], loop) >= 0)
      return plan->stages.at[i];
  return NULL;
}

TwPlace tw_plan_name_place(const TwPlan *plan, const TwVar *place) {
  return place ? tw_loop(tw_plan_find_owner(plan, place)->name, place->name) : TW_ROOT;
}

TwInts tw_plan_get_members(const TwPlan *plan, const TwPlanStage *stage) {
  return stage->recurrence ? plan->recurrences.at[stage->recurrence - 1] : (TwInts){0};
}

bool tw_plan_stage_is_reversed(const TwPlanStage *stage, int root) {
  return stage->definition && root < stage->spatial_count &&
         stage->definition->axes.at[root].is_reversed;
}

TwExprs tw_plan_stage_list_roots(TwArena *arena, const TwPlanStage *stage, int count) {
  TwExprs roots = {0};
  for (int i = 0; i < count; i++)
    tw_append(arena, &roots, tw_var(arena, stage->roots.at[i]));
  return roots;
}

int tw_plan_stage_count_loops(const TwPlanStage *stage) {
  return stage->loops.count - stage->scattered_count;
}

int tw_plan_stage_find_level(const TwPlanStage *stage, const TwVar *loop) {
  for (int i = 0; loop && i < stage->loops.count; i++)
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

TwLoopSet tw_plan_stage_find_slanted(const TwPlanStage *stage) {
  TwLoopSet set = 0;
  for (int i = 0; i < stage->relations.count; i++)
    if (stage->relations.at[i].kind == TW_RELATION_SKEW)
      set |= tw_plan_stage_find_heirs(stage, stage->relations.at[i].whole);
  return set;
}

bool tw_plan_stage_is_slanted(const TwPlanStage *stage, const TwVar *var) {
  TwLoopSet slanted = tw_plan_stage_find_slanted(stage);
  return slanted && slanted & tw_plan_stage_find_heirs(stage, var);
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
