/* The rules that the tree alone decides: marks, shifted tails, and what may stand inside what. */
#include "core/lowering/placer.h"

/* Offers to keep a partial result for each iteration of `kept`, after `split` if there is one. */
static void offer_rfactor(TwLowering *lowering, const char *label, const TwStep *split,
                          TwPlace kept, TwLoopMark mark) {
  TwArena *arena = lowering->arena;
  const char *partial = tw_arena_printf(arena, "%s_part", kept.stage);
  for (int i = 2; tw_plan_find_stage(lowering->plan, partial); i++)
    partial = tw_arena_printf(arena, "%s_part%d", kept.stage, i);
  TwSteps steps = {0};
  if (split)
    tw_append(arena, &steps, split);
  tw_append(arena, &steps, tw_step(arena, TW_STEP_RFACTOR, kept, partial));
  tw_append(arena, &steps, tw_step(arena, tw_step_for_mark(mark), tw_loop(partial, kept.loop)));
  tw_error_offer(lowering->error, label, steps);
}

static bool refuse_marked_reduction(TwLowering *lowering, const TwPlanStage *stage,
                                    const TwPlanLoop *loop) {
  TwArena *arena = lowering->arena;
  const char *name = loop->var->name;
  bool is_vector = loop->mark == TW_LOOP_VECTOR;
  tw_refuse(lowering,
            stage->scattered_count > 0
                ? _("%s.%s is a reduction loop: two of its iterations may update the same element "
                    "of %s, so they would race unless rfactor gives each its own copy")
            : is_vector
                ? _("%s.%s is a reduction loop: its iterations all update the same element of %s, "
                    "so they cannot be lanes of a vector unless rfactor gives each its own")
                : _("%s.%s is a reduction loop: its iterations all update the same element of %s, "
                    "so threads would race unless rfactor gives each its own"),
            stage->name, name, stage->name);
  TwPlace whole = tw_loop(stage->name, name);
  const char *outer = tw_arena_printf(arena, "%so", name);
  const char *inner = tw_arena_printf(arena, "%si", name);
  if (is_vector) {
    offer_rfactor(lowering, _("Keep a partial result in each lane"), NULL, whole, loop->mark);
    offer_rfactor(lowering, _("Split, and keep a partial result in each lane"),
                  tw_step(arena, TW_STEP_SPLIT, whole, 16, outer, inner),
                  tw_loop(stage->name, inner), loop->mark);
  } else {
    offer_rfactor(lowering, _("Split, and keep a partial result for each part"),
                  tw_step(arena, TW_STEP_SPLIT, whole, tw_parts(8), outer, inner),
                  tw_loop(stage->name, outer), loop->mark);
    offer_rfactor(lowering, _("Keep a partial result for each iteration"), NULL, whole, loop->mark);
  }
  return false;
}

/* Gives a shared loop the mark of either stage. */
static bool merge_loop(TwStagePlacer *placer, const TwStageNode *node, int level) {
  TwLowering *lowering = placer->lowering;
  const TwPlanLoop *loop = &node->stage->loops.at[level];
  TwSite *shared = &placer->sites.at[node->sites[level]->index];
  if (loop->mark && shared->mark && loop->mark != shared->mark)
    return tw_refuse(lowering, _("%s.%s and %s are one loop, which cannot take both %s and %s"),
                     node->stage->name, loop->var->name, tw_site_describe(lowering->arena, shared),
                     tw_loop_marks[loop->mark].step, tw_loop_marks[shared->mark].step);
  if (loop->mark)
    shared->mark = loop->mark;
  for (int i = 0; tw_loop_marks[loop->mark].is_concurrent && i < shared->members.count; i++) {
    const TwPlanStage *member = shared->members.at[i]->stage;
    TwPlanLoop marked = member->loops.at[level];
    marked.mark = loop->mark;
    if (marked.is_reduction)
      return refuse_marked_reduction(lowering, member, &marked);
  }
  return true;
}

static bool check_threads_outside_vectors(TwLowering *lowering, const TwSite *body) {
  const TwSite *parallel = NULL;
  for (const TwSite *site = body; site; site = site->parent) {
    if (parallel && site->mark == TW_LOOP_VECTOR)
      return tw_refuse(lowering, _("the parallel loop %s cannot be inside the vector loop %s"),
                       tw_site_describe(lowering->arena, parallel),
                       tw_site_describe(lowering->arena, site));
    if (site->mark == TW_LOOP_PARALLEL)
      parallel = site;
  }
  return true;
}

/* The last two tiles overlap, so they must run one after the other, each from the start. */
static bool check_shift(TwLowering *lowering, const TwStageNode *node, const TwRelation *relation) {
  const TwPlanStage *stage = node->stage;
  const char *whole = relation->whole->name;
  if (relation->is_reduction)
    return tw_refuse(lowering,
                     _("tail=shift on the reduction loop %s.%s would take the overlap of the last "
                       "two tiles twice"),
                     stage->name, whole);
  TwLoopSet outer = tw_plan_stage_find_heirs(stage, relation->outer);
  TwLoopSet both = outer | tw_plan_stage_find_heirs(stage, relation->inner);
  for (int i = 0; i <= tw_loop_set_innermost(outer); i++) {
    const TwSite *site = node->sites[i];
    if (stage->loops.at[i].is_reduction)
      return tw_refuse(
          lowering,
          _("%s.%s has tail=shift, so its last two tiles can overlap, and the reduction "
            "loop %s outside them would add to the overlap twice"),
          stage->name, whole, tw_site_describe(lowering->arena, site));
    if (both >> i & 1 && tw_loop_marks[site->mark].is_concurrent)
      return tw_refuse(
          lowering,
          _("%s.%s has tail=shift, so its last two tiles can overlap, and two iterations "
            "of %s would write the overlap at once"),
          stage->name, whole, tw_site_describe(lowering->arena, site));
  }
  return true;
}

static bool check_tensorized_region(const TwStagePlacer *placer, const TwStageNode *node) {
  TwLowering *lowering = placer->lowering;
  const TwPlanStage *stage = node->stage;
  int first = tw_plan_stage_find_level(stage, stage->tensorization.loop);
  const TwSite *region = node->sites[first];
  const char *name = tw_site_describe(lowering->arena, region);
  if (stage->scattered_count > 0)
    return tw_refuse(lowering,
                     _("%s is scattered, so each term chooses its element, and %s cannot become "
                       "one call"),
                     stage->name, name);
  const TwPlanStage *producer = tw_plan_find_producer(lowering->plan->whole, stage->tensor);
  if (producer && tw_op_is(producer->definition->reducer, TW_OPS_PAIR))
    return tw_refuse(lowering,
                     _("%s is an argmax or an argmin, which keeps both a value and its position, "
                       "so %s cannot become one call"),
                     stage->name, name);
  if (region->members.count > 1)
    return tw_refuse(lowering, _("%s is shared by two stages, so it cannot become one call"), name);
  for (int i = first; i < stage->loops.count; i++)
    if (stage->loops.at[i].mark == TW_LOOP_PARALLEL)
      return tw_refuse(lowering, _("%s is parallel, so it cannot be part of a call of %s"),
                       tw_site_describe(lowering->arena, node->sites[i]),
                       stage->tensorization.intrinsic->description->name);
  for (int i = 0; i < placer->nodes.count; i++) {
    const TwStageNode *other = &placer->nodes.at[i];
    if (!tw_site_is_within(other->place, region))
      continue;
    tw_refuse(lowering, _("%s is placed at %s, but %s and all inside it become one call"),
              other->stage->name, tw_site_describe(lowering->arena, other->place), name);
    tw_offer(lowering, _("Compute it before the call"), TW_STEP_COMPUTE_AT, other->stage->name,
             tw_site_get_place(region->parent));
    return false;
  }
  return true;
}

/* The dimension of the node for each index of `load`, if those are its axes in some order. */
static int *match_axes(TwArena *arena, const TwPlanStage *stage, const TwExpr *load) {
  int *dimensions = tw_new_array(arena, int, load->args.count + 1);
  if (load->args.count != stage->roots.count || stage->roots.count > stage->spatial_count)
    return NULL;
  for (int i = 0; i < stage->roots.count; i++) {
    int position = 0;
    while (position < load->args.count && (load->args.at[position]->op != TW_OP_VAR ||
                                           load->args.at[position]->var != stage->roots.at[i]))
      position++;
    if (position == load->args.count)
      return NULL;
    dimensions[position] = i;
  }
  return dimensions;
}

/* Sets the node's `dimensions` if it reads all that it follows element by element, and lies inside
 * its host. Such an epilogue needs no search for its region. */
static void match_elements(TwLowering *lowering, TwStageNode *node, const TwExpr *first_load) {
  const TwPlanStage *stage = node->stage;
  bool is_matched = (node->dimensions = match_axes(lowering->arena, stage, first_load));
  for (int i = 0; is_matched && i < stage->roots.count; i++)
    is_matched = tw_facts_prove_le(lowering->facts, stage->tensor->shape.at[node->dimensions[i]],
                                   first_load->tensor->shape.at[i]);
  bool is_traceable = true; /* the dimensions of `each` are known in terms of the node's */
  for (const TwStageNode *each = node; is_matched && each->stage->is_epilogue; each = each->host) {
    is_traceable &= each->dimensions != NULL;
    TwExprs loads = tw_list_loads_of(lowering->arena, node->value, each->host->stage->tensor);
    for (int i = 0; is_matched && i < loads.count; i++) {
      const int *dimensions = match_axes(lowering->arena, stage, loads.at[i]);
      is_matched = is_traceable && dimensions;
      for (int j = 0; is_matched && j < stage->roots.count; j++)
        is_matched = dimensions[j] == tw_stage_node_match_dimension(node, each->host, j);
    }
  }
  if (!is_matched)
    node->dimensions = NULL;
}

static bool check_epilogue(TwLowering *lowering, TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  const TwPlanStage *host = node->host->stage;
  const TwStageNode *leader = tw_stage_node_get_leader(node);
  TwExprs loads = tw_list_loads_of(lowering->arena, node->value, host->tensor);
  if (loads.count == 0)
    return tw_refuse(lowering, _("%s does not read %s, so it cannot run on its parts"), stage->name,
                     host->name);
  match_elements(lowering, node, loads.at[0]);
  if (stage->has_store_place || node->host->store != leader->place)
    return tw_refuse(lowering,
                     _("%s runs after %s, so both are stored where %s is computed, and neither "
                       "takes store_at"),
                     stage->name, host->name, host->name);
  return true;
}

static bool check_node(const TwStagePlacer *placer, TwStageNode *node) {
  TwLowering *lowering = placer->lowering;
  const TwPlanStage *stage = node->stage;
  if (!check_threads_outside_vectors(lowering, tw_stage_node_get_body(node)) ||
      (stage->is_epilogue && !check_epilogue(lowering, node)) ||
      (stage->tensorization.loop && !check_tensorized_region(placer, node)))
    return false;
  for (int i = 0; i < stage->relations.count; i++)
    if (stage->relations.at[i].tail == TW_TAIL_SHIFT &&
        !tw_plan_stage_is_slanted(stage, stage->relations.at[i].whole) &&
        !check_shift(lowering, node, &stage->relations.at[i]))
      return false;
  return true;
}

bool tw_check_rules(TwStagePlacer *placer) {
  for (int i = 0; i < placer->nodes.count; i++)
    for (int level = 0; level < placer->nodes.at[i].stage->loops.count; level++)
      if (!merge_loop(placer, &placer->nodes.at[i], level))
        return false;
  for (int i = 0; i < placer->nodes.count; i++)
    if (!check_node(placer, &placer->nodes.at[i]))
      return false;
  return true;
}
