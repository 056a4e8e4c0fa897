/* The rules that the tree alone decides: marks, shifted tails, and what may stand inside what. */
#include "core/base/limits.h"
#include "core/ir/print.h"
#include "core/lowering/lowering.h"

static const char *name_mark(TwLoopMark mark) {
  return mark == TW_LOOP_VECTOR ? "vectorize" : mark == TW_LOOP_UNROLLED ? "unroll" : "parallel";
}

static const char *choose_name(const TwLowering *lowering, const char *stem) {
  const char *name = stem;
  for (int i = 2; tw_plan_find_stage(lowering->plan, name); i++)
    name = tw_arena_printf(lowering->arena, "%s%d", stem, i);
  return name;
}

static bool refuse_marked_reduction(TwLowering *lowering, const TwPlanStage *stage,
                                    const TwPlanLoop *loop) {
  const char *name = loop->var->name;
  const char *partial =
      choose_name(lowering, tw_arena_printf(lowering->arena, "%s_part", stage->name));
  bool is_vector = loop->mark == TW_LOOP_VECTOR;
  tw_refuse(lowering,
            is_vector ? _("%s.%s is a reduction loop: its iterations 0 and 1 both update the same "
                          "element of %s, so they cannot be lanes of a vector. Give each lane a "
                          "partial result with rfactor, or vectorize a spatial loop")
                      : _("%s.%s is a reduction loop: its iterations 0 and 1 both update the same "
                          "element of %s, so threads would race. Give each thread a partial result "
                          "with rfactor, or run a spatial loop in parallel"),
            stage->name, name, stage->name);
  if (is_vector) {
    tw_offer(lowering, _("Keep a partial result in each lane"),
             "rfactor %s.%s -> %s\nvectorize %s.%s", stage->name, name, partial, partial, name);
    tw_offer(lowering, _("Split, and keep a partial result in each lane"),
             "split %s.%s 16 -> %so %si\nrfactor %s.%si -> %s\nvectorize %s.%si", stage->name, name,
             name, name, stage->name, name, partial, partial, name);
  } else {
    tw_offer(lowering, _("Split, and keep a partial result for each part"),
             "split %s.%s parts=8 -> %so %si\nrfactor %s.%so -> %s\nparallel %s.%so", stage->name,
             name, name, name, stage->name, name, partial, partial, name);
    tw_offer(lowering, _("Keep a partial result for each iteration"),
             "rfactor %s.%s -> %s\nparallel %s.%s", stage->name, name, partial, partial, name);
  }
  return false;
}

/* Gives a shared loop the mark of either stage. */
static bool merge_loop(TwLowering *lowering, const TwStageNode *node, int level) {
  const TwPlanLoop *loop = &node->stage->loops.at[level];
  TwFor *shared = &node->sites[level]->loop;
  if (loop->is_reduction != shared->is_reduction)
    return tw_refuse(lowering, _("%s.%s and %s cannot be one loop: only one is a reduction loop"),
                     node->stage->name, loop->var->name,
                     tw_site_describe(lowering, node->sites[level]));
  if (loop->mark && shared->mark && loop->mark != shared->mark)
    return tw_refuse(lowering, _("%s.%s and %s are one loop, which cannot take both %s and %s"),
                     node->stage->name, loop->var->name,
                     tw_site_describe(lowering, node->sites[level]), name_mark(loop->mark),
                     name_mark(shared->mark));
  if (loop->mark)
    shared->mark = loop->mark;
  return !loop->is_reduction || !tw_mark_runs_at_once(loop->mark) ||
         refuse_marked_reduction(lowering, node->stage, loop);
}

static bool check_threads_outside_vectors(TwLowering *lowering, const TwSite *body) {
  const TwSite *parallel = NULL;
  for (const TwSite *site = body; site; site = site->parent) {
    if (parallel && site->loop.mark == TW_LOOP_VECTOR)
      return tw_refuse(lowering,
                       _("the parallel loop %s cannot be inside the vector loop %s; reorder them"),
                       tw_site_describe(lowering, parallel), tw_site_describe(lowering, site));
    if (site->loop.mark == TW_LOOP_PARALLEL)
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
                       "two tiles twice; use tail=guard, peel or pad"),
                     stage->name, whole);
  TwLoopSet outer = tw_plan_stage_find_heirs(stage, relation->outer);
  TwLoopSet both = outer | tw_plan_stage_find_heirs(stage, relation->inner);
  for (int i = 0; i <= tw_loop_set_innermost(outer); i++) {
    const TwSite *site = node->sites[i];
    if (site->loop.is_reduction)
      return tw_refuse(lowering,
                       _("%s.%s has tail=shift, so its last two tiles overlap, and the reduction "
                         "loop %s outside them would add to the overlap twice; keep the reduction "
                         "inside the tiles, or use tail=guard"),
                       stage->name, whole, tw_site_describe(lowering, site));
    if (both >> i & 1 && tw_mark_runs_at_once(site->loop.mark))
      return tw_refuse(lowering,
                       _("%s.%s has tail=shift, so its last two tiles overlap, and two iterations "
                         "of %s would write the overlap at once; leave that loop serial, or use "
                         "tail=guard"),
                       stage->name, whole, tw_site_describe(lowering, site));
  }
  return true;
}

static bool check_tensorized_region(TwLowering *lowering, const TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  int first = tw_plan_stage_find_level(stage, stage->tensorization.loop);
  const TwSite *region = node->sites[first];
  const char *name = tw_site_describe(lowering, region);
  if (region->members.count > 1)
    return tw_refuse(lowering, _("%s is shared by two stages, so it cannot become one call"), name);
  for (int i = first; i < stage->loops.count; i++)
    if (stage->loops.at[i].mark == TW_LOOP_PARALLEL)
      return tw_refuse(lowering, _("%s is parallel, so it cannot be part of a call of %s"),
                       tw_site_describe(lowering, node->sites[i]),
                       stage->tensorization.intrinsic->description->name);
  for (int i = 0; i < lowering->nodes.count; i++) {
    const TwStageNode *other = lowering->nodes.at[i];
    if (!tw_site_is_within(other->place, region))
      continue;
    const char *outside = tw_site_describe(lowering, region->parent);
    tw_refuse(lowering,
              _("%s is placed at %s, but %s and all inside it become one call; place it at %s or "
                "further out"),
              other->stage->name, tw_site_describe(lowering, other->place), name, outside);
    tw_offer(lowering, _("Compute it before the call"), "compute_at %s %s", other->stage->name,
             outside);
    return false;
  }
  return true;
}

/* The dimension of the node for each index of `load`, if those are its axes in some order. */
static int *match_axes(TwArena *arena, const TwPlanStage *stage, const TwExpr *load) {
  int *dimensions = tw_new_array(arena, int, load->args.count);
  if (load->args.count != stage->roots.count)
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

static bool check_elementwise(TwLowering *lowering, TwStageNode *node,
                              const TwStageNode *followed) {
  const TwPlanStage *stage = node->stage;
  const char *name = followed->stage->name;
  TwExprs loads =
      tw_read_list_loads(lowering->arena, &(TwStageRead){node, followed->stage->tensor, NULL});
  if (loads.count == 0 && followed == node->host)
    return tw_refuse(
        lowering,
        _("%s does not read %s, so it cannot run on its parts; inline any stage between the two"),
        stage->name, name);
  for (int i = 0; i < loads.count; i++) {
    int *dimensions = match_axes(lowering->arena, stage, loads.at[i]);
    if (!node->dimensions)
      node->dimensions = dimensions;
    for (int j = 0; dimensions && j < stage->roots.count; j++)
      if (dimensions[j] != tw_stage_node_match_dimension(node, followed, j))
        dimensions = NULL;
    if (dimensions)
      continue;
    g_autofree char *text = tw_expr_to_text(loads.at[i]);
    return tw_refuse(lowering,
                     _("%s must read %s element by element to run after it, but it reads %s; place "
                       "%s inside a loop of %s with compute_at instead"),
                     stage->name, name, text, name, stage->name);
  }
  return true;
}

static bool check_epilogue(TwLowering *lowering, TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  const TwPlanStage *host = node->host->stage;
  for (const TwStageNode *follower = node; follower->stage->is_epilogue; follower = follower->host)
    if (!check_elementwise(lowering, node, follower->host))
      return false;
  for (int i = 0; i < stage->roots.count; i++)
    if (!tw_facts_prove_le(lowering->facts, stage->tensor->shape.at[node->dimensions[i]],
                           host->tensor->shape.at[i]))
      return tw_refuse(lowering,
                       _("%s can be larger than %s along %s, so it cannot run on its parts"),
                       stage->name, host->name, host->roots.at[i]->name);
  if (stage->has_store_place || node->host->store != tw_stage_node_get_leader(node->host)->place)
    return tw_refuse(lowering,
                     _("%s runs after %s, so both are stored where %s is computed, and neither "
                       "takes store_at"),
                     stage->name, host->name, host->name);
  return true;
}

static bool check_output(TwLowering *lowering, TwStageNode *node) {
  const TwStageNode *leader = tw_stage_node_get_leader(node);
  if (!leader->place->parent)
    return true;
  const char *place = tw_site_describe(lowering, leader->place);
  tw_refuse(lowering,
            _("%s is an output, so all of it must be computed, not just what is read inside %s"),
            node->stage->name, place);
  if (leader == node)
    tw_offer(lowering, _("Run it on each finished part"), "compute_after %s %s", node->stage->name,
             place);
  else
    tw_offer(lowering, _("Move it to the root"), "compute_at %s root", leader->stage->name);
  return false;
}

static bool check_node(TwLowering *lowering, TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  if (!check_threads_outside_vectors(lowering, tw_stage_node_get_body(node)) ||
      (tw_stage_node_is_output(node) && !check_output(lowering, node)) ||
      (stage->is_epilogue && !check_epilogue(lowering, node)) ||
      (stage->tensorization.loop && !check_tensorized_region(lowering, node)))
    return false;
  for (int i = 0; i < stage->relations.count; i++)
    if (stage->relations.at[i].tail == TW_TAIL_SHIFT &&
        !check_shift(lowering, node, &stage->relations.at[i]))
      return false;
  return true;
}

bool tw_check_rules(TwLowering *lowering) {
  for (int i = 0; i < lowering->nodes.count; i++)
    for (int level = 0; level < lowering->nodes.at[i]->stage->loops.count; level++)
      if (!merge_loop(lowering, lowering->nodes.at[i], level))
        return false;
  for (int i = 0; i < lowering->nodes.count; i++)
    if (!check_node(lowering, lowering->nodes.at[i]))
      return false;
  return true;
}
