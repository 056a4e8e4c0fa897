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
/* A vector that wraps around the end of a ring runs as scalars, so that must be rare. */
enum { FEWEST_VECTORS_IN_RING = 32 };

/* The most lanes that run along the dimension alone, of the vectors around `user`; TW_FAR if a call
 * does. `element` is of the user's roots. */
static int64_t count_lanes(TwLowering *lowering, const TwStageNode *user, TwExprs element,
                           int dimension, const TwSite *store) {
  TwExprs indices = tw_list_copy(lowering->arena, element);
  for (int i = 0; i < indices.count; i++)
    indices.at[i] = tw_expr_substitute(lowering->arena, indices.at[i], user->stage->roots,
                                       tw_get_loops(lowering, user)->coordinates);
  int64_t lanes = 1;
  for (const TwSite *site = tw_stage_node_get_body(user); site != store; site = site->parent) {
    if (!site->var || !tw_expr_uses_var(indices.at[dimension], site->var))
      continue;
    if (tw_site_is_in_call(site))
      return TW_FAR;
    int users = 0;
    for (int i = 0; i < indices.count; i++)
      users += tw_expr_uses_var(indices.at[i], site->var);
    const TwFor *loop = &tw_get_header(lowering, site)->loop;
    if (loop->mark == TW_LOOP_VECTOR && users == 1)
      lanes = MAX(lanes, loop->bound);
  }
  return lanes;
}

static int64_t count_most_lanes(TwLowering *lowering, const TwStageNode *node, int dimension,
                                const TwSite *store) {
  const TwStageNode *writer = tw_stage_node_find_writer(node);
  int64_t most =
      count_lanes(lowering, writer, tw_get_region(lowering, writer)->element, dimension, store);
  for (int i = 0; i < node->readers.count; i++) {
    const TwStageNode *reader = node->readers.at[i].reader;
    TwExprs loads = tw_list_loads_of(lowering->arena, tw_get_region(lowering, reader)->value,
                                     node->readers.at[i].tensor);
    for (int j = 0; j < loads.count; j++) {
      int64_t lanes = count_lanes(lowering, reader, loads.at[j]->args, dimension, store);
      most = MAX(most, lanes);
    }
  }
  return most;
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
    int64_t lanes = ring > 1 ? count_most_lanes(lowering, node, d, store) : 1;
    bool is_last = d == keeping->box.count - 1;
    if (ring == 0 || ring > LONGEST_RING || lanes == TW_FAR)
      continue;
    if (lanes > 1)
      ring = MAX(ring, lanes * (is_last ? FEWEST_VECTORS_IN_RING : 1));
    /* A remainder that is taken for each element had better be a mask. */
    if (ring > 1 && (is_last || lanes > 1))
      ring = INT64_C(1) << g_bit_storage(ring - 1);
    if ((keeping->fold && ring > keeping->fold) || is_short(lowering, node, keeping, d, ring))
      continue;
    keeping->folded_dimension = d;
    keeping->fold = ring;
    if (lanes > 1 && tw_plan_stage_is_reversed(node->stage, d))
      keeping->ring_origin = node->stage->tensor->shape.at[d];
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
