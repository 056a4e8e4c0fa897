#include "core/lowering/lower.h"

#include "core/lowering/lowering.h"

static TwLowering start(TwArena *arena, const TwPlan *plan, GError **error) {
  TwLowering lowering = {arena, plan, .error = error};
  lowering.facts = tw_facts_new(arena, plan->kernel->sizes, plan->assumptions);
  lowering.node_of_loop = g_hash_table_new(NULL, NULL);
  lowering.node_of_tensor = g_hash_table_new(NULL, NULL);
  lowering.root = lowering.current = tw_new(arena, TwSite);
  lowering.root->facts_depth = tw_facts_depth(lowering.facts);
  for (int i = 0; i < plan->stages.count; i++) {
    const TwPlanStage *stage = &plan->stages.at[i];
    if (stage->is_inlined)
      continue;
    TwStageNode *node = tw_new(arena, TwStageNode);
    node->stage = stage;
    tw_append(arena, &lowering.nodes, node);
    for (int j = 0; j < stage->loops.count; j++)
      g_hash_table_insert(lowering.node_of_loop, (void *)stage->loops.at[j].var, node);
    if (stage->kind == TW_STAGE_COMPUTED)
      g_hash_table_insert(lowering.node_of_tensor, (void *)stage->tensor, node);
  }
  return lowering;
}

static void finish(TwLowering *lowering) {
  tw_facts_free(lowering->facts);
  g_hash_table_unref(lowering->node_of_loop);
  g_hash_table_unref(lowering->node_of_tensor);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TwLowering, finish)

static bool find_loops(TwLowering *lowering) {
  return tw_expand_values(lowering) && tw_place_stages(lowering) && tw_check_rules(lowering) &&
         tw_connect_reads(lowering) && tw_resolve_stages(lowering);
}

static const TwFunc *make_function(TwArena *arena, const TwPlan *plan, const TwStmt *body) {
  const TwKernel *kernel = plan->kernel;
  TwFunc *func = tw_new(arena, TwFunc);
  *func = (TwFunc){arena,
                   kernel->name,
                   kernel,
                   .constants = kernel->constants,
                   .assumptions = plan->assumptions,
                   .attrs = kernel->attrs,
                   .factorings = plan->factorings,
                   .body = body};
  for (int i = 0; i < kernel->sizes.count; i++)
    tw_append(arena, &func->params, (TwParam){.var = kernel->sizes.at[i]});
  for (int i = 0; i < kernel->inputs.count; i++)
    tw_append(arena, &func->params, kernel->inputs.at[i]);
  for (int i = 0; i < kernel->outputs.count; i++)
    tw_append(arena, &func->params, (TwParam){.tensor = kernel->outputs.at[i]});
  return func;
}

static const TwStrings *list_caches_read(const TwLowering *lowering) {
  TwStrings *names = tw_new_array(lowering->arena, TwStrings, lowering->plan->stages.count);
  for (int i = 0; i < lowering->nodes.count; i++) {
    const TwStageNode *node = lowering->nodes.at[i];
    for (int j = 0; j < node->reads.count; j++) {
      const TwStageNode *source = node->reads.at[j].source;
      if (source && source->stage->kind != TW_STAGE_COMPUTED)
        tw_append(lowering->arena, &names[node->stage - lowering->plan->stages.at],
                  source->stage->name);
    }
  }
  return names;
}

bool tw_lower(TwArena *arena, const TwPlan *plan, TwLowered *lowered, GError **error) {
  tw_arena_keep(arena, plan->arena);
  g_auto(TwLowering) lowering = start(arena, plan, error);
  if (!find_loops(&lowering) || !tw_plan_buffers(&lowering))
    return false;
  const TwStmt *body = tw_lower_nest(&lowering);
  if (!body)
    return false;
  body = tw_rename_shadows(&lowering, body);
  lowered->caches_read = list_caches_read(&lowering);
  lowered->nest = tw_settle_demands(make_function(arena, plan, body), error);
  return lowered->nest;
}

bool tw_lower_layout(const TwPlan *plan, const TwPlanStage *cache, TwVars *layout, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_auto(TwLowering) lowering = start(arena, plan, error);
  TwStageNode **node = lowering.nodes.at;
  while ((*node)->stage != cache)
    node++;
  TwVars loops = {0};
  if (!find_loops(&lowering) || !tw_find_layout(&lowering, *node, &loops))
    return false;
  *layout = tw_list_copy(plan->arena, loops);
  return true;
}
