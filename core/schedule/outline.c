#include "core/schedule/outline.h"

#include "core/lowering/lower.h"

static void add_once(TwArena *arena, TwStrings *names, const char *name) {
  for (int i = 0; i < names->count; i++)
    if (g_str_equal(names->at[i], name))
      return;
  tw_append(arena, names, name);
}

static bool is_read_as_alias(const TwStageNode *node, const TwTensor *tensor) {
  for (int i = 0; node && i < node->reads.count; i++)
    if (node->reads.at[i].tensor->holds == tensor)
      return true;
  return false;
}

/* What its definition names, or the cache that stands in; then caches of what is inlined in it, and
 * what the index of a pack reads. */
static TwStrings list_reads(TwArena *arena, const TwPlanStage *stage, const TwStageNode *node) {
  TwStrings names = {0};
  TwTensors tensors = stage->reads;
  for (int i = 0; i < tensors.count; i++) {
    const TwStageRead *read = node ? tw_stage_node_find_read(node, tensors.at[i]) : NULL;
    if (read || !is_read_as_alias(node, tensors.at[i]))
      add_once(arena, &names,
               read && read->source ? read->source->stage->name : tensors.at[i]->name);
  }
  bool only_copies =
      node && node->element_value && node->element_value->op == TW_OP_LOAD &&
      (tw_stage_node_find_read(node, stage->tensor) || is_read_as_alias(node, stage->tensor));
  for (int i = 0; node && i < node->reads.count; i++) {
    TwStageRead read = node->reads.at[i];
    if (only_copies || (read.source && !read.source->stage->definition))
      add_once(arena, &names, read.source ? read.source->stage->name : read.tensor->name);
  }
  return names;
}

static void list_loops(TwArena *arena, const TwPlanStage *stage, TwStageInfo *info) {
  for (int i = 0; i < stage->loops.count; i++) {
    TwPlanLoop loop = stage->loops.at[i];
    if (i >= tw_plan_stage_count_loops(stage))
      tw_append(arena, &info->scattered, loop.var->name);
    else
      tw_append(
          arena, &info->loops,
          (TwLoopInfo){loop.var->name, loop.is_reduction, .mark = loop.mark, .depth = loop.depth});
  }
  for (int axis = 0; axis < stage->roots.count; axis++) {
    TwLoopSet heirs = tw_plan_stage_find_heirs(stage, stage->roots.at[axis]);
    for (int i = 0; i < info->loops.count; i++)
      if (heirs >> i & 1)
        tw_append(arena, &info->loops.at[i].axes, axis);
  }
}

static TwStageInfo describe(TwArena *arena, const TwPlan *plan, const TwPlanStage *stage,
                            const TwStageNode *node) {
  TwStageInfo info = {stage->name,
                      stage->kind,
                      stage->tensor,
                      .is_inlined = stage->is_inlined,
                      .reads = list_reads(arena, stage, node),
                      .step = stage->step};
  info.is_epilogue = stage->is_epilogue;
  info.memory = stage->memory;
  info.memory_step = stage->memory_step;
  info.source = stage->definition ? NULL : stage->tensor->name;
  if (!stage->is_inlined)
    list_loops(arena, stage, &info);
  const TwPlanStage *placed = stage;
  if (stage->kind == TW_STAGE_WRITE_BACK && !stage->place)
    placed = tw_plan_find_producer(plan, stage->tensor);
  info.compute_place = tw_plan_name_place(plan, placed->place);
  while (stage->is_epilogue && placed->is_epilogue)
    placed = tw_plan_find_owner(plan, placed->place);
  info.store_place =
      tw_plan_name_place(plan, stage->has_store_place ? stage->store_place : placed->place);
  return info;
}

TwStageInfos tw_outline_stages(TwArena *arena, const TwPlan *plan) {
  TwStageInfos infos = {0};
  g_autoptr(TwArena) scratch = tw_arena_new();
  const TwStageNode **next = tw_lower_placement(scratch, plan)->nodes.at;
  for (int i = 0; i < plan->stages.count; i++) {
    const TwPlanStage *stage = plan->stages.at[i];
    tw_append(arena, &infos, describe(arena, plan, stage, stage->is_inlined ? NULL : *next++));
  }
  return infos;
}
