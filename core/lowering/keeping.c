/* A recurrence keeps only the elements that will still be read. order.h says which those are, for
 * the loops as they stand, and this file turns its answers into a smaller buffer in two ways:
 *
 *   sum[t, i] = …                  each is read in the iteration that writes it, so the buffer
 *   h[t, i] = tanh(sum[t, i])      moves into that loop, where it is one element or one tile
 *
 *   U[t, i] = … U[t - 1, i + 1]    no row is read after the one two later is begun, so row t is
 *   Out[i] = U[T, i]               kept at t % 2
 *
 * Only one dimension folds. Where neither way is safe, the buffer holds the whole region, so a step
 * is never refused for the sake of memory. */
#include "core/ir/walk.h"
#include "core/lowering/order.h"
#include "core/lowering/phases.h"

/* A ring of more rows than this saves little, and may be far longer than the sizes need. */
enum { LONGEST_RING = 1 << 16 };

static bool is_in_lanes(const TwSite *site) {
  const TwPlanStage *stage = site->members.at[0]->stage;
  return site->mark == TW_LOOP_VECTOR ||
         (stage->tensorization.loop &&
          tw_plan_stage_find_level(stage, stage->tensorization.loop) <= site->level);
}

/* Whether the lanes of a vector or of a call around `user` run along the dimension alone. A ring
 * would tear those apart. `element` is of the user's roots. */
static bool runs_along(TwLowering *lowering, const TwStageNode *user, TwExprs element,
                       int dimension, const TwSite *store) {
  TwExprs indices = tw_list_copy(lowering->arena, element);
  for (int i = 0; i < indices.count; i++)
    indices.at[i] = tw_expr_substitute(lowering->arena, indices.at[i], user->stage->roots,
                                       tw_get_loops(lowering, user)->coordinates);
  for (const TwSite *site = tw_stage_node_get_body(user); site != store; site = site->parent) {
    if (!site->var || !is_in_lanes(site) || !tw_expr_uses_var(indices.at[dimension], site->var))
      continue;
    int users = 0;
    for (int i = 0; i < indices.count; i++)
      users += tw_expr_uses_var(indices.at[i], site->var);
    if (users == 1 || site->mark != TW_LOOP_VECTOR)
      return true;
  }
  return false;
}

static bool has_lanes_along(TwLowering *lowering, const TwStageNode *node, int dimension,
                            const TwSite *store) {
  const TwStageNode *writer = tw_stage_node_find_writer(node);
  if (runs_along(lowering, writer, tw_get_region(lowering, writer)->element, dimension, store))
    return true;
  for (int i = 0; i < node->readers.count; i++) {
    const TwStageNode *reader = node->readers.at[i].reader;
    TwExprs loads = tw_list_loads_of(lowering->arena, tw_get_region(lowering, reader)->value,
                                     node->readers.at[i].tensor);
    for (int j = 0; j < loads.count; j++)
      if (runs_along(lowering, reader, loads.at[j]->args, dimension, store))
        return true;
  }
  return false;
}

/* The innermost of its own loops that can hold its buffer, or -1. */
static int find_store_level(TwLowering *lowering, const TwStageNode *node) {
  int level = node->host ? -1 : tw_plan_stage_find_reduction(node->stage) - 1;
  if (node->write_backs.count > 0)
    level = MIN(level, node->write_backs.at[0]->host_level);
  for (int i = 0; i < node->readers.count; i++)
    while (level >= 0 && !tw_site_is_within(tw_stage_node_get_body(node->readers.at[i].reader),
                                            node->sites[level]))
      level--;
  if (level < 0)
    return level;
  const TwSite *innermost = tw_find_innermost_store(lowering, node);
  return MAX(MIN(level, innermost->depth - node->place->depth - 1), -1);
}

static bool is_short(TwLowering *lowering, const TwStageNode *node, const TwKeeping *keeping,
                     int dimension, int64_t most) {
  int64_t extent = 0;
  tw_enter_site(lowering, keeping->site ? keeping->site : node->place);
  return tw_facts_upper_bound(lowering->facts,
                              tw_measure_interval(lowering, keeping->box.at[dimension]), &extent) &&
         extent <= most;
}

static void fold(TwLowering *lowering, const TwStageNode *node, TwKeeping *keeping) {
  const TwSite *store = keeping->site ? keeping->site : node->store;
  for (int d = 0; d < keeping->box.count; d++) {
    if ((keeping->fold && d != keeping->folded_dimension) ||
        is_short(lowering, node, keeping, d, 1))
      continue;
    int64_t ring = tw_find_least_fold(lowering, node, d, store);
    if (ring == 0 || ring > (keeping->fold ? keeping->fold : LONGEST_RING) ||
        (ring > 1 && has_lanes_along(lowering, node, d, store)) ||
        is_short(lowering, node, keeping, d, ring))
      continue;
    /* A remainder is taken for each element along the last dimension, so it had better be a mask.
     */
    bool is_rounded = d == keeping->box.count - 1 && ring > 1;
    keeping->folded_dimension = d;
    keeping->fold = is_rounded ? INT64_C(1) << g_bit_storage(ring - 1) : ring;
    return;
  }
}

/* What is still to be read depends on all readers, which only the whole plan has. Besides members,
 * the stages that run in their loops have lives that short. */
static bool may_keep_less(const TwLowering *lowering, const TwStageNode *node) {
  const TwStageNodes together = tw_stage_node_get_leader(node)->sites[0]->members;
  bool is_recurrent = node->recurrence.count > 0;
  for (int i = 0; i < together.count; i++)
    is_recurrent |= together.at[i]->recurrence.count > 0;
  return is_recurrent && node->stage->definition && !tw_stage_node_is_output(node) &&
         !tw_get_region(lowering, node)->fused && lowering->plan->whole == lowering->plan &&
         lowering->tightness > TW_TIGHT_NOWHERE;
}

static bool is_borrowed(const TwLowering *lowering, const TwStageNode *node) {
  for (int i = 0; i < lowering->placement->nodes.count; i++) {
    TwReads borrowed = tw_get_region(lowering, lowering->placement->nodes.at[i])->borrowed;
    for (int j = 0; j < borrowed.count; j++)
      if (borrowed.at[j].source == node)
        return true;
  }
  return false;
}

void tw_keep_less(TwLowering *lowering, const TwStageNode *node, TwKeeping *keeping) {
  if (!may_keep_less(lowering, node) || is_borrowed(lowering, node))
    return;
  int level = find_store_level(lowering, node);
  if (level >= 0) {
    tw_enter_site(lowering, node->sites[level]);
    *keeping =
        (TwKeeping){tw_find_written_box(lowering, node, level, false), .site = node->sites[level]};
  }
  fold(lowering, node, keeping);
  lowering->has_tightened |= keeping->site || keeping->fold;
}
