/* Checks that each stage is computed around its readers, and runs it before them. */
#include "core/ir/walk.h"
#include "core/lowering/in-place.h"
#include "core/lowering/placer.h"
#include "core/lowering/scatter.h"

enum { MOST_PLACES_OFFERED = 3 };

/* By site: for the outermost site of a stage, its neighbours that must run first. */
typedef struct {
  TwSites needs;
  TwProgress progress;
} Precedence;

/* The innermost site that is around all readers of `node`, and not one of its own. */
static const TwSite *find_common_site(const TwStageNode *node, const TwSite *site) {
  for (int i = 0; i < node->readers.count; i++) {
    const TwStageRead *read = &node->readers.at[i];
    while (!tw_read_find_follower(read) && !tw_read_is_recurrent(read) && site->parent &&
           (!site->var || tw_site_is_scattered(site) ||
            !tw_site_is_within(tw_stage_node_get_body(read->reader), site)))
      site = site->parent;
  }
  return site;
}

static void offer_place(TwLowering *lowering, const char *stage, const TwSite *site) {
  const char *place = tw_site_describe(lowering->arena, site);
  tw_offer(lowering, tw_arena_printf(lowering->arena, _("Compute %s at %s"), stage, place),
           TW_STEP_COMPUTE_AT, stage, tw_site_get_place(site));
}

static bool refuse_outside_reader(TwLowering *lowering, const TwStageNode *node,
                                  const TwStageNode *reader) {
  TwArena *arena = lowering->arena;
  const TwStageNode *leader = tw_stage_node_get_leader(node);
  const char *name = leader->stage->name;
  const char *place = tw_site_describe(arena, leader->place);
  const TwSite *common = find_common_site(node, tw_stage_node_get_body(reader));
  TwStrings places = {0};
  for (const TwSite *site = common; site; site = site->parent)
    tw_append(arena, &places, tw_site_describe(arena, site));
  g_autofree char *legal = tw_join_names(places, 12);
  tw_refuse(lowering,
            _("%s is computed at %s, but %s reads it from outside that place. The places around "
              "all of its readers are: %s"),
            node->stage->name, place, reader->stage->name, legal);
  for (int i = 0; common && i < MOST_PLACES_OFFERED; i++, common = common->parent)
    offer_place(lowering, name, common);
  offer_place(lowering, reader->stage->name, leader->place);
  tw_offer(lowering, tw_arena_printf(arena, _("Inline %s"), name), TW_STEP_INLINE, name);
  return false;
}

static bool connect_read(TwLowering *lowering, const TwStageRead *read, Precedence *precedence) {
  const TwStageNode *leader = tw_stage_node_get_leader(read->source);
  const TwSite *body = tw_stage_node_get_body(read->reader);
  if (!tw_site_is_within(body, leader->place))
    return refuse_outside_reader(lowering, read->source, read->reader);
  if (tw_read_is_recurrent(read))
    return true;
  const TwSite *branch = body;
  while (branch->parent != leader->place)
    branch = branch->parent;
  const char *reader = read->reader->stage->name;
  const char *source = read->source->stage->name;
  if (branch != leader->sites[0])
    tw_append(lowering->arena, &precedence[branch->index].needs, leader->sites[0]);
  else if (read->reader->sites[0] == branch && read->reader != leader)
    return tw_refuse(lowering, _("%s reads %s, so the two cannot share loops"), reader, source);
  else
    return tw_refuse(lowering,
                     _("%s reads %s but would run inside the loops of %s, before %s is finished"),
                     reader, source, leader->stage->name, source);
  return true;
}

static bool check_has_readers(TwLowering *lowering, const TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  if (node->readers.count > 0 || node->host ||
      (!tw_stage_node_is_read_copy(node) && !node->place->parent))
    return true;
  const char *place = tw_site_describe(lowering->arena, node->place);
  if (tw_stage_node_is_output(node))
    return tw_refuse(lowering,
                     _("%s is an output, so all of it must be computed, but nothing inside %s "
                       "reads it"),
                     stage->name, place);
  if (!tw_stage_node_is_read_copy(node))
    return tw_refuse(lowering, _("nothing reads %s, so no part of it is needed at %s"), stage->name,
                     place);
  if (stage->chosen_read > 0 || stage->chosen_reader)
    return tw_refuse(lowering, _("nothing inside %s has that read of %s, so %s would hold nothing"),
                     place, stage->tensor->name, stage->name);
  return tw_refuse(lowering, _("nothing inside %s reads %s, so %s would hold nothing"), place,
                   stage->tensor->name, stage->name);
}

static bool add_in_order(TwLowering *lowering, const TwSite *site, Precedence *precedence,
                         TwSites *order) {
  Precedence *own = &precedence[site->index];
  if (own->progress == TW_DONE)
    return true;
  own->progress = TW_UNDER_WAY;
  for (int i = 0; i < own->needs.count; i++) {
    const TwSite *needed = own->needs.at[i];
    if (precedence[needed->index].progress == TW_UNDER_WAY)
      return tw_refuse(lowering,
                       _("the loops of %s and those of %s would each need a result of the other "
                         "before they can run"),
                       site->members.at[0]->stage->name, needed->members.at[0]->stage->name);
    if (!add_in_order(lowering, needed, precedence, order))
      return false;
  }
  own->progress = TW_DONE;
  tw_append(lowering->arena, order, site);
  return true;
}

static bool is_in_index(const TwExpr *expr, const TwTensor *tensor, bool is_inside) {
  for (int i = 0; i < expr->args.count; i++)
    if (is_in_index(expr->args.at[i], tensor, is_inside || expr->op == TW_OP_LOAD))
      return true;
  return is_inside && expr->op == TW_OP_LOAD && expr->tensor == tensor;
}

/* Such a stage runs before its neighbours where it can, so that their regions may use its values.
 */
static bool gives_indices(TwArena *arena, const TwStageNode *node) {
  for (int i = 0; i < node->readers.count; i++) {
    TwStageRead read = node->readers.at[i];
    TwExprs loads =
        read.reader->value ? tw_expr_list_loads(arena, read.reader->value) : (TwExprs){0};
    for (int j = 0; j < loads.count; j++)
      if (is_in_index(loads.at[j], read.tensor, false))
        return true;
  }
  return false;
}

/* The outermost site of the nest at the root that runs the node. */
static const TwSite *find_nest(const TwStageNode *node) {
  const TwSite *site = node->sites[0];
  while (site->parent->parent || site->members.at[0]->host)
    site = site->parent->parent ? site->parent : site->members.at[0]->host->sites[0];
  return site;
}

static bool waits_for(const Precedence *precedence, const TwSite *site, const TwSite *other,
                      bool *is_seen) {
  if (site == other || is_seen[site->index])
    return site == other;
  is_seen[site->index] = true;
  TwSites needs = precedence[site->index].needs;
  for (int i = 0; i < needs.count; i++)
    if (waits_for(precedence, needs.at[i], other, is_seen))
      return true;
  return false;
}

/* The nests that read an input run before the one that overwrites it, unless they need that. */
static void let_readers_go_first(const TwStagePlacer *placer, const TwStageNode *output,
                                 Precedence *precedence) {
  TwArena *arena = placer->lowering->arena;
  const TwSite *writer = find_nest(output);
  for (int i = 0; i < placer->nodes.count; i++) {
    const TwStageNode *node = &placer->nodes.at[i];
    if (tw_stage_node_reads_directly(node, output->stage->tensor->home) &&
        !waits_for(precedence, find_nest(node), writer,
                   tw_new_array(arena, bool, placer->sites.count)))
      tw_append(arena, &precedence[writer->index].needs, find_nest(node));
  }
}

bool tw_connect_reads(TwStagePlacer *placer) {
  TwLowering *lowering = placer->lowering;
  Precedence *precedence = tw_new_array(lowering->arena, Precedence, placer->sites.count);
  for (int i = 0; i < placer->nodes.count; i++) {
    const TwStageNode *node = &placer->nodes.at[i];
    if (!check_has_readers(lowering, node))
      return false;
    for (int j = 1; j < node->recurrence.count; j++)
      if (node->recurrence.at[j] == node && node->recurrence.at[j - 1]->sites[0] != node->sites[0])
        tw_append(lowering->arena, &precedence[node->sites[0]->index].needs,
                  node->recurrence.at[j - 1]->sites[0]);
    for (int j = 0; j < node->readers.count; j++)
      if (!tw_read_find_follower(&node->readers.at[j]) &&
          !connect_read(lowering, &node->readers.at[j], precedence))
        return false;
  }
  for (int i = 0; i < placer->nodes.count; i++)
    if (tw_stage_node_is_output(&placer->nodes.at[i]) && placer->nodes.at[i].stage->tensor->home)
      let_readers_go_first(placer, &placer->nodes.at[i], precedence);
  for (int i = 0; i < placer->sites.count; i++) {
    TwSites producers = placer->sites.at[i].producers;
    placer->sites.at[i].producers = (TwSites){0};
    for (int is_early = i > 0 && producers.count > 1; is_early >= 0; is_early--)
      for (int j = 0; j < producers.count; j++)
        if ((!is_early || gives_indices(lowering->arena, producers.at[j]->members.at[0])) &&
            !add_in_order(lowering, producers.at[j], precedence, &placer->sites.at[i].producers))
          return false;
  }
  return true;
}

TwStageNodes tw_list_readers_first(const TwStagePlacer *placer) {
  TwArena *arena = placer->lowering->arena;
  TwStageNodes *by_nest = tw_new_array(arena, TwStageNodes, placer->sites.count);
  for (int i = placer->nodes.count - 1; i >= 0; i--)
    tw_append(arena, &by_nest[find_nest(&placer->nodes.at[i])->index], &placer->nodes.at[i]);
  TwSites nests = placer->sites.at[0].producers;
  TwStageNodes nodes = {0};
  for (int i = nests.count - 1; i >= 0; i--)
    for (int j = 0; j < by_nest[nests.at[i]->index].count; j++)
      tw_append(arena, &nodes, by_nest[nests.at[i]->index].at[j]);
  return nodes;
}
