#include "core/schedule/outline.h"

#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  const TwPlan *plan;
  GHashTable *place_names; /* TwVar to "Stage.loop" */
} Outline;

static const char *name_place(const Outline *outline, const TwVar *place) {
  return place ? g_hash_table_lookup(outline->place_names, place) : "root";
}

static void add_once(TwArena *arena, TwStrings *names, const char *name) {
  for (int i = 0; i < names->count; i++)
    if (g_str_equal(names->at[i], name))
      return;
  tw_append(arena, names, name);
}

static TwStrings list_reads(const Outline *outline, const TwPlanStage *stage, TwStrings caches) {
  TwTensors tensors = {0};
  TwExprs loads = stage->definition ? tw_expr_list_loads(outline->arena, stage->definition->value)
                                    : (TwExprs){0};
  for (int i = 0; i < loads.count; i++)
    tw_append(outline->arena, &tensors, loads.at[i]->tensor);
  if (!stage->definition)
    tw_append(outline->arena, &tensors, stage->tensor);
  TwStrings names = {0};
  for (int i = 0; i < tensors.count; i++) {
    const char *name = tensors.at[i]->name;
    for (int j = 0; j < caches.count; j++)
      if (tw_plan_find_stage(outline->plan, caches.at[j])->tensor == tensors.at[i])
        name = caches.at[j];
    add_once(outline->arena, &names, name);
  }
  for (int i = 0; i < caches.count; i++)
    add_once(outline->arena, &names, caches.at[i]);
  return names;
}

static void list_loops(TwArena *arena, const TwPlanStage *stage, TwStageInfo *info) {
  for (int i = 0; i < stage->loops.count; i++) {
    TwPlanLoop loop = stage->loops.at[i];
    tw_append(arena, &info->loops,
              (TwLoopInfo){loop.var->name, loop.is_reduction, .mark = loop.mark});
  }
  for (int axis = 0; axis < stage->roots.count; axis++) {
    TwLoopSet heirs = tw_plan_stage_find_heirs(stage, stage->roots.at[axis]);
    for (int i = 0; i < stage->loops.count; i++)
      if (heirs >> i & 1)
        tw_append(arena, &info->loops.at[i].axes, axis);
  }
}

static TwStageInfo describe(const Outline *outline, const TwPlanStage *stage, TwStrings caches) {
  TwStageInfo info = {stage->name,
                      stage->kind,
                      stage->tensor,
                      .is_inlined = stage->is_inlined,
                      .reads = list_reads(outline, stage, caches),
                      .step = stage->step};
  info.source = stage->definition ? NULL : stage->tensor->name;
  if (!stage->is_inlined)
    list_loops(outline->arena, stage, &info);
  const TwPlanStage *placed = stage;
  if (stage->kind == TW_STAGE_WRITE_BACK && !stage->place)
    placed = tw_plan_find_producer(outline->plan, stage->tensor);
  info.compute_place = name_place(outline, placed->place);
  while (stage->is_epilogue && placed->is_epilogue)
    placed = tw_plan_find_owner(outline->plan, placed->place);
  info.store_place =
      name_place(outline, stage->has_store_place ? stage->store_place : placed->place);
  return info;
}

TwStageInfos tw_outline_stages(TwArena *arena, const TwPlan *plan, const TwLowered *lowered) {
  g_autoptr(GHashTable) place_names = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < plan->stages.count; i++) {
    const TwPlanStage *stage = &plan->stages.at[i];
    for (int j = 0; j < stage->loops.count; j++)
      g_hash_table_insert(
          place_names, (void *)stage->loops.at[j].var,
          (void *)tw_arena_printf(arena, "%s.%s", stage->name, stage->loops.at[j].var->name));
  }
  Outline outline = {arena, plan, place_names};
  TwStageInfos infos = {0};
  for (int i = 0; i < plan->stages.count; i++)
    tw_append(arena, &infos, describe(&outline, &plan->stages.at[i], lowered->caches_read[i]));
  return infos;
}
