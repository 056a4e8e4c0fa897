/* Placement builds the tree of sites that sites.h describes. A stage hangs from the loop that its
 * place names, so the owner of that loop is placed first; meeting a stage that is still under way
 * means that the places form a circle. */
#include "core/ir/walk.h"
#include "core/lowering/phases.h"
#include "core/lowering/placer.h"

static bool place_node(TwStagePlacer *placer, TwStageNode *node);

static const TwSite *find_site(TwStagePlacer *placer, const TwStageNode *visitor,
                               const TwVar *loop) {
  TwLowering *lowering = placer->lowering;
  if (!loop)
    return placer->sites.at;
  TwStageNode *owner = g_hash_table_lookup(placer->node_of_loop, loop);
  if (!owner) {
    const char *name = tw_plan_find_owner(lowering->plan, loop)->name;
    tw_refuse(lowering, _("%s is placed in a loop of %s, which has no loops once it is inlined"),
              visitor->stage->name, name);
    tw_offer(lowering, _("Move it to the root"), TW_STEP_COMPUTE_AT, visitor->stage->name, TW_ROOT);
    return NULL;
  }
  if (placer->placing[owner->index] == TW_UNDER_WAY) {
    if (owner == visitor)
      tw_refuse(lowering, _("%s cannot be placed inside its own loops"), owner->stage->name);
    else
      tw_refuse(lowering, _("%s and %s would each be placed inside the other"),
                visitor->stage->name, owner->stage->name);
    return NULL;
  }
  return place_node(placer, owner) ? owner->sites[tw_plan_stage_find_level(owner->stage, loop)]
                                   : NULL;
}

/* An epilogue follows the owner of its loop, or the last other epilogue there that it reads. */
static TwStageNode *find_followed(const TwStagePlacer *placer, const TwStageNode *node) {
  TwStageNode *followed = NULL;
  TwExprs loads = tw_expr_list_loads(placer->lowering->arena, node->value);
  for (int i = 0; i < loads.count; i++) {
    TwStageNode *source = g_hash_table_lookup(placer->node_of_tensor, loads.at[i]->tensor);
    if (source && source != node && source->stage->is_epilogue &&
        source->stage->place == node->stage->place &&
        (!followed || source->index > followed->index))
      followed = source;
  }
  return followed ? followed : g_hash_table_lookup(placer->node_of_loop, node->stage->place);
}

static bool find_host(TwStagePlacer *placer, TwStageNode *node) {
  TwLowering *lowering = placer->lowering;
  const TwPlanStage *stage = node->stage;
  node->host = stage->is_epilogue ? find_followed(placer, node)
                                  : g_hash_table_lookup(placer->node_of_tensor, stage->tensor);
  if (!node->host)
    return tw_refuse(lowering, _("%s has the write cache %s, so it cannot be inlined"),
                     stage->tensor->name, stage->name);
  if (placer->placing[node->host->index] == TW_UNDER_WAY)
    return tw_refuse(lowering, _("%s and %s would each be placed inside the other"), stage->name,
                     node->host->stage->name);
  if (!place_node(placer, &placer->nodes.at[node->host->index]))
    return false;
  node->host_level = tw_plan_stage_find_level(node->host->stage, stage->place);
  node->place = tw_stage_node_get_site(node->host, node->host_level);
  return true;
}

/* The sites that `node` shares with its partner, down to `*count` levels. */
static const TwSite **find_shared_sites(TwStagePlacer *placer, const TwStageNode *node,
                                        int *count) {
  TwLowering *lowering = placer->lowering;
  const TwPlanStage *stage = node->stage;
  const TwSite *last = find_site(placer, node, stage->partner_loop);
  if (!last)
    return NULL;
  const TwStageNode *partner = g_hash_table_lookup(placer->node_of_loop, stage->partner_loop);
  const char *name = partner->stage->name;
  *count = tw_plan_stage_find_level(stage, stage->shared_loop) + 1;
  if (partner->host || node->host) {
    tw_refuse(lowering, _("%s runs after the loops of %s, so it cannot share its own"),
              (node->host ? node : partner)->stage->name,
              (node->host ? node : partner)->host->stage->name);
    return NULL;
  }
  if (partner->place != node->place) {
    const char *place = tw_site_describe(lowering->arena, partner->place);
    tw_refuse(lowering, _("%s and %s share loops only in one place, but are computed at %s and %s"),
              stage->name, name, tw_site_describe(lowering->arena, node->place), place);
    tw_offer(lowering, _("Compute both in one place"), TW_STEP_COMPUTE_AT, stage->name,
             tw_site_get_place(partner->place));
    return NULL;
  }
  if (last->level + 1 != *count) {
    tw_refuse(lowering,
              _("%s.%s is loop %d of its stage and %s.%s is loop %d; shared loops must be equally "
                "deep"),
              stage->name, stage->shared_loop->name, *count, name, stage->partner_loop->name,
              last->level + 1);
    return NULL;
  }
  return partner->sites;
}

/* Likewise with the member before it in its recurrence. One between them may be inlined. */
static const TwSite **find_member_sites(TwStagePlacer *placer, const TwStageNode *node,
                                        int *count) {
  const TwPlan *plan = placer->lowering->plan->whole;
  TwInts members = tw_plan_get_members(plan, node->stage);
  int position = members.count - 1;
  while (members.at[position] != node->stage->index)
    position--;
  TwStageNode *before = NULL;
  for (*count = G_MAXINT; !before; position--) {
    *count = MIN(*count, plan->stages.at[members.at[position]]->shared_depth);
    before = g_hash_table_lookup(placer->node_of_tensor,
                                 plan->stages.at[members.at[position - 1]]->tensor);
  }
  if (node->host || before->stage->is_epilogue || node->stage->shared_loop ||
      placer->placing[before->index] == TW_UNDER_WAY) {
    tw_refuse(placer->lowering,
              _("%s and %s are one recurrence, which runs as a whole, so compute_at must place it "
                "outside its own loops"),
              before->stage->name, node->stage->name);
    return NULL;
  }
  return place_node(placer, before) ? before->sites : NULL;
}

static bool build_sites(TwStagePlacer *placer, TwStageNode *node) {
  TwArena *arena = placer->lowering->arena;
  const TwPlanStage *stage = node->stage;
  int shared_count = 0;
  bool is_later_member = node->recurrence.count > 0 && node->recurrence.at[0] != node;
  const TwSite **shared = is_later_member      ? find_member_sites(placer, node, &shared_count)
                          : stage->shared_loop ? find_shared_sites(placer, node, &shared_count)
                                               : NULL;
  if ((is_later_member || stage->shared_loop) && !shared)
    return false;
  if (node->place->depth + stage->loops.count > TW_MAX_LOOP_DEPTH)
    return tw_fail(placer->lowering->error, TW_ERROR_LIMIT, NULL,
                   _("%s would be inside more than the limit of %d loops"), stage->name,
                   TW_MAX_LOOP_DEPTH);
  node->sites = tw_new_array(arena, const TwSite *, stage->loops.count + 1);
  for (int i = 0; i <= stage->loops.count; i++) {
    int index = i < shared_count ? shared[i]->index : placer->sites.count++;
    TwSite *site = &placer->sites.at[index];
    const TwSite *parent = tw_stage_node_get_site(node, i - 1);
    TwPlanLoop loop = i < stage->loops.count ? stage->loops.at[i] : (TwPlanLoop){0};
    if (i >= shared_count)
      *site = (TwSite){index,           parent,    parent->depth + 1, i,
                       .var = loop.var, loop.mark, loop.is_reduction};
    site->is_reduction |= loop.is_reduction;
    tw_append(arena, &site->members, node);
    node->sites[i] = site;
  }
  return true;
}

static bool place_node(TwStagePlacer *placer, TwStageNode *node) {
  if (placer->placing[node->index] == TW_DONE)
    return true;
  placer->placing[node->index] = TW_UNDER_WAY;
  const TwPlanStage *stage = node->stage;
  bool is_write_back = stage->kind == TW_STAGE_WRITE_BACK;
  if ((!is_write_back && !(node->place = find_site(placer, node, stage->place))) ||
      ((stage->is_epilogue || is_write_back) && !find_host(placer, node)) ||
      !build_sites(placer, node))
    return false;
  placer->placing[node->index] = TW_DONE;
  return true;
}

static bool find_store(TwStagePlacer *placer, TwStageNode *node) {
  TwLowering *lowering = placer->lowering;
  const TwPlanStage *stage = node->stage;
  node->store = tw_stage_node_get_leader(node)->place;
  if (!stage->has_store_place)
    return true;
  const TwSite *store = find_site(placer, node, stage->store_place);
  if (!store)
    return false;
  if (!tw_site_is_within(node->place, store)) {
    const char *place = tw_site_describe(lowering->arena, node->place);
    const char *wanted = tw_site_describe(lowering->arena, store);
    tw_refuse(lowering, _("%s is computed at %s, so it must be stored there or outside, not at %s"),
              stage->name, place, wanted);
    tw_offer(lowering, _("Compute it there too"), TW_STEP_COMPUTE_AT, stage->name,
             tw_site_get_place(store));
    tw_offer(lowering, _("Store it at the root"), TW_STEP_STORE_AT, stage->name, TW_ROOT);
    return false;
  }
  node->store = store;
  return true;
}

/* Of two in one place, the later is the inner one. */
static void add_write_back(TwArena *arena, TwStageNodes *list, const TwStageNode *node) {
  tw_append(arena, list, node);
  for (int i = list->count - 1; i > 0 && list->at[i - 1]->host_level > node->host_level; i--) {
    list->at[i] = list->at[i - 1];
    list->at[i - 1] = node;
  }
}

static bool build_tree(TwStagePlacer *placer) {
  TwArena *arena = placer->lowering->arena;
  for (int i = 0; i < placer->nodes.count; i++)
    if (!place_node(placer, &placer->nodes.at[i]))
      return false;
  for (int i = 0; i < placer->nodes.count; i++) {
    TwStageNode *node = &placer->nodes.at[i];
    if (!find_store(placer, node))
      return false;
    if (node->stage->is_epilogue)
      tw_append(arena, &placer->nodes.at[node->host->index].epilogues, node);
    else if (node->host)
      add_write_back(arena, &placer->nodes.at[node->host->index].write_backs, node);
    else if (node->sites[0]->members.at[0] == node)
      tw_append(arena, &placer->sites.at[node->place->index].producers, node->sites[0]);
    if (node->store != node->place && !node->host)
      tw_append(arena, &placer->sites.at[node->store->index].stored, node);
  }
  return true;
}

/* A region depends on the loops around its place, and on those of its host or of its readers. */
static bool add_to_inference_order(TwLowering *lowering, const TwStageNode *node,
                                   TwProgress *progress, TwSites *order) {
  const TwSite *site = node->sites[0];
  if (progress[site->index] != TW_PENDING)
    return progress[site->index] == TW_DONE ||
           tw_refuse(lowering, _("the region of %s would depend on its own loops"),
                     node->stage->name);
  progress[site->index] = TW_UNDER_WAY;
  TwStageNodes first = {0};
  if (node->place->parent)
    tw_append(lowering->arena, &first, node->place->members.at[0]);
  if (node->host)
    tw_append(lowering->arena, &first, node->host);
  TwStageNodes together = site->members;
  for (int i = 0; i < site->members.count; i++)
    for (int j = 0; j < site->members.at[i]->recurrence.count; j++)
      if (site->members.at[i]->recurrence.at[j]->sites[0] != site)
        tw_append(lowering->arena, &together, site->members.at[i]->recurrence.at[j]);
  for (int i = 0; i < together.count; i++) {
    TwReads demands = tw_stage_node_list_demands(lowering->arena, together.at[i]);
    for (int j = 0; j < demands.count; j++)
      tw_append(lowering->arena, &first, demands.at[j].reader);
  }
  for (int i = 0; i < first.count; i++)
    if (!add_to_inference_order(lowering, first.at[i], progress, order))
      return false;
  progress[site->index] = TW_DONE;
  tw_append(lowering->arena, order, site);
  return true;
}

static void add_nodes(TwStagePlacer *placer) {
  TwArena *arena = placer->lowering->arena;
  const TwPlan *plan = placer->lowering->plan;
  placer->nodes.at = tw_new_array(arena, TwStageNode, plan->stages.count);
  placer->placing = tw_new_array(arena, TwProgress, plan->stages.count);
  int most_sites = 1;
  for (int i = 0; i < plan->stages.count; i++) {
    const TwPlanStage *stage = plan->stages.at[i];
    if (stage->is_inlined)
      continue;
    TwStageNode *node = &placer->nodes.at[placer->nodes.count];
    *node = (TwStageNode){placer->nodes.count++, .stage = stage};
    most_sites += stage->loops.count + 1;
    for (int j = 0; j < stage->loops.count; j++)
      g_hash_table_insert(placer->node_of_loop, (void *)stage->loops.at[j].var, node);
    if (stage->definition)
      g_hash_table_insert(placer->node_of_tensor, (void *)stage->tensor, node);
    const TwPlanStage *copied = stage->definition || stage->kind == TW_STAGE_WRITE_BACK
                                    ? NULL
                                    : tw_plan_find_producer(plan, stage->tensor);
    if (copied && copied->is_inlined) /* inlining gives the value */
      g_hash_table_insert(placer->copied_values, (void *)stage->tensor, NULL);
  }
  placer->sites.at = tw_new_array(arena, TwSite, most_sites);
  placer->sites.count = 1;
}

static void find_recurrences(TwStagePlacer *placer) {
  const TwPlan *plan = placer->lowering->plan->whole;
  for (int i = 0; i < placer->nodes.count; i++) {
    TwStageNode *node = &placer->nodes.at[i];
    TwInts members = tw_plan_get_members(plan, node->stage);
    for (int j = 0; j < members.count; j++) {
      const TwStageNode *member =
          g_hash_table_lookup(placer->node_of_tensor, plan->stages.at[members.at[j]]->tensor);
      if (member)
        tw_append(placer->lowering->arena, &node->recurrence, member);
    }
  }
}

const TwStagePlacement *tw_place_stages(TwLowering *lowering) {
  TwArena *arena = lowering->arena;
  g_autoptr(GHashTable) node_of_loop = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) node_of_tensor = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) copied_values = g_hash_table_new(NULL, NULL);
  TwStagePlacer placer = {lowering, .node_of_loop = node_of_loop, .node_of_tensor = node_of_tensor,
                          .copied_values = copied_values};
  add_nodes(&placer);
  find_recurrences(&placer);
  if (!tw_expand_values(&placer) || !build_tree(&placer) || !tw_find_sources(&placer) ||
      !tw_check_rules(&placer) || !tw_connect_reads(&placer))
    return NULL;
  TwStagePlacement placement = {.root = placer.sites.at};
  for (int i = 0; i < placer.nodes.count; i++)
    tw_append(arena, &placement.nodes, &placer.nodes.at[i]);
  TwProgress *progress = tw_new_array(arena, TwProgress, placer.sites.count);
  TwStageNodes nodes = tw_list_readers_first(&placer);
  for (int i = 0; i < nodes.count; i++)
    if (!add_to_inference_order(lowering, nodes.at[i], progress, &placement.inference_order))
      return NULL;
  return tw_clone(arena, TwStagePlacement, &placement);
}
