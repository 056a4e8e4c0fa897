/* Finds where each stage gets each tensor, and runs every stage before its readers. */
#include "core/ir/walk.h"
#include "core/lowering/lowering.h"

enum { MOST_PLACES_OFFERED = 3 };

TwExprs tw_read_list_loads(TwArena *arena, const TwStageRead *read) {
  TwExprs all = tw_expr_list_loads(arena, read->reader->value);
  TwExprs loads = {0};
  for (int i = 0; i < all.count; i++)
    if (all.at[i]->tensor == read->tensor)
      tw_append(arena, &loads, all.at[i]);
  return loads;
}

const TwStageNode *tw_read_find_follower(const TwStageRead *read) {
  for (const TwStageNode *node = read->reader; node->stage->is_epilogue; node = node->host)
    if (node->host == read->source)
      return node;
  return NULL;
}

static bool is_read_cache(const TwStageNode *node) {
  return node->stage->kind == TW_STAGE_CACHE_READ || node->stage->kind == TW_STAGE_PACK;
}

/* Of two caches in one place, the later copies from the earlier. */
static bool serves(const TwStageNode *cache, const TwStageNode *reader) {
  const TwSite *body = tw_stage_node_get_body(reader);
  if (!tw_site_is_within(body, cache->place) || tw_site_is_within(body, cache->sites[0]))
    return false;
  return !is_read_cache(reader) || reader->stage->tensor != cache->stage->tensor ||
         reader->place != cache->place || cache->stage < reader->stage;
}

static void add_read(TwLowering *lowering, TwStageNodes caches, TwStageNode *reader,
                     const TwTensor *tensor) {
  for (int i = 0; i < reader->reads.count; i++)
    if (reader->reads.at[i].tensor == tensor)
      return;
  TwStageRead read = {reader, tensor, g_hash_table_lookup(lowering->node_of_tensor, tensor)};
  bool is_of_host = tw_read_find_follower(&read);
  for (int i = 0, depth = 0; !is_of_host && i < caches.count; i++) {
    TwStageNode *cache = caches.at[i];
    if (cache->stage->tensor == tensor && cache->place->depth >= depth && serves(cache, reader)) {
      read.source = cache;
      depth = cache->place->depth;
    }
  }
  tw_append(lowering->arena, &reader->reads, read);
  if (read.source)
    tw_append(lowering->arena, &read.source->readers, read);
}

static void find_reads(TwLowering *lowering) {
  TwStageNodes caches = {0};
  for (int i = 0; i < lowering->nodes.count; i++)
    if (is_read_cache(lowering->nodes.at[i]))
      tw_append(lowering->arena, &caches, lowering->nodes.at[i]);
  for (int i = 0; i < lowering->nodes.count; i++) {
    TwStageNode *node = lowering->nodes.at[i];
    if (is_read_cache(node))
      add_read(lowering, caches, node, node->stage->tensor);
    if (node->stage->kind != TW_STAGE_COMPUTED)
      continue;
    TwExprs loads = tw_expr_list_loads(lowering->arena, node->value);
    for (int j = 0; j < loads.count; j++)
      add_read(lowering, caches, node, loads.at[j]->tensor);
  }
}

/* The innermost site that is around all readers of `node`, and not one of its own. */
static TwSite *find_common_site(const TwStageNode *node, TwSite *site) {
  for (int i = 0; i < node->readers.count; i++) {
    const TwStageRead *read = &node->readers.at[i];
    while (!tw_read_find_follower(read) && site->parent &&
           (!site->loop.var || !tw_site_is_within(tw_stage_node_get_body(read->reader), site)))
      site = site->parent;
  }
  return site;
}

static bool refuse_outside_reader(TwLowering *lowering, TwStageNode *node,
                                  const TwStageNode *reader) {
  TwArena *arena = lowering->arena;
  const TwStageNode *leader = tw_stage_node_get_leader(node);
  const char *name = leader->stage->name;
  const char *place = tw_site_describe(lowering, leader->place);
  TwSite *common = find_common_site(node, tw_stage_node_get_body(reader));
  TwStrings places = {0};
  for (const TwSite *site = common; site; site = site->parent)
    tw_append(arena, &places, tw_site_describe(lowering, site));
  g_autofree char *legal = tw_join_names(places, 12);
  tw_refuse(lowering,
            _("%s is computed at %s, but %s reads it from outside that place. The places around "
              "all of its readers are: %s"),
            node->stage->name, place, reader->stage->name, legal);
  for (int i = 0; i < MIN(places.count, MOST_PLACES_OFFERED); i++)
    tw_offer(lowering, tw_arena_printf(arena, _("Compute %s at %s"), name, places.at[i]),
             "compute_at %s %s", name, places.at[i]);
  tw_offer(lowering, tw_arena_printf(arena, _("Compute %s at %s"), reader->stage->name, place),
           "compute_at %s %s", reader->stage->name, place);
  tw_offer(lowering, tw_arena_printf(arena, _("Inline %s"), name), "inline %s", name);
  return false;
}

static bool connect_read(TwLowering *lowering, const TwStageRead *read) {
  const TwStageNode *leader = tw_stage_node_get_leader(read->source);
  TwSite *body = tw_stage_node_get_body(read->reader);
  if (!tw_site_is_within(body, leader->place))
    return refuse_outside_reader(lowering, read->source, read->reader);
  TwSite *branch = tw_site_find_branch(body, leader->place);
  const char *reader = read->reader->stage->name;
  const char *source = read->source->stage->name;
  if (branch != leader->sites[0])
    tw_append(lowering->arena, &branch->needs, leader->sites[0]);
  else if (read->reader->sites[0] == branch && read->reader != leader)
    return tw_refuse(lowering,
                     _("%s reads %s, so the two cannot share loops; place %s inside a loop of %s "
                       "with compute_at instead"),
                     reader, source, source, reader);
  else
    return tw_refuse(lowering,
                     _("%s reads %s but would run inside the loops of %s, before %s is finished"),
                     reader, source, leader->stage->name, source);
  return true;
}

static bool check_has_readers(TwLowering *lowering, const TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  if (node->readers.count > 0 || node->host || (!is_read_cache(node) && !node->place->parent))
    return true;
  const char *place = tw_site_describe(lowering, node->place);
  if (!is_read_cache(node))
    return tw_refuse(lowering, _("nothing reads %s, so no part of it is needed at %s"), stage->name,
                     place);
  const TwPlanStage *producer = tw_plan_find_producer(lowering->plan, stage->tensor);
  if (producer && producer->is_inlined)
    return tw_refuse(lowering, _("%s cannot be both inlined and copied to %s"), producer->name,
                     stage->name);
  return tw_refuse(lowering, _("nothing inside %s reads %s, so %s would hold nothing"), place,
                   stage->tensor->name, stage->name);
}

static bool add_in_order(TwLowering *lowering, TwSite *site, TwSites *order) {
  if (site->ordering == TW_DONE)
    return true;
  site->ordering = TW_UNDER_WAY;
  for (int i = 0; i < site->needs.count; i++) {
    TwSite *needed = site->needs.at[i];
    if (needed->ordering == TW_UNDER_WAY)
      return tw_refuse(lowering,
                       _("the loops of %s and those of %s would each need a result of the other "
                         "before they can run"),
                       site->members.at[0]->stage->name, needed->members.at[0]->stage->name);
    if (!add_in_order(lowering, needed, order))
      return false;
  }
  site->ordering = TW_DONE;
  tw_append(lowering->arena, order, site);
  return true;
}

static bool order_producers(TwLowering *lowering, TwSite *site) {
  TwSites order = {0};
  for (int i = 0; i < site->producers.count; i++)
    if (!add_in_order(lowering, site->producers.at[i], &order))
      return false;
  site->producers = order;
  return true;
}

bool tw_connect_reads(TwLowering *lowering) {
  find_reads(lowering);
  for (int i = 0; i < lowering->nodes.count; i++) {
    const TwStageNode *node = lowering->nodes.at[i];
    if (!check_has_readers(lowering, node))
      return false;
    for (int j = 0; j < node->readers.count; j++)
      if (!tw_read_find_follower(&node->readers.at[j]) &&
          !connect_read(lowering, &node->readers.at[j]))
        return false;
  }
  for (int i = 0; i < lowering->nodes.count; i++) {
    TwStageNode *node = lowering->nodes.at[i];
    if (!node->host && node->sites[0]->ordering != TW_DONE &&
        !order_producers(lowering, node->place))
      return false;
  }
  return true;
}
