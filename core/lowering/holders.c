/* A recurrence may read a member that has a write cache before that is written back. With
 *
 *   Y[y < H, x < W] = X[y, x] + select(y > 0, Y[y - 1, x], 0)
 *   split Y.x 8 -> xo xi      reorder Y xo y xi      cache_write Y at Y.xo -> Strip
 *
 * every element that a strip reads is in that strip, so the read goes to the cache. A read that can
 * leave the strip goes to the stage's own buffer, and order.c refuses it if it comes too soon. */
#include "core/ir/walk.h"
#include "core/lowering/instances.h"
#include "core/lowering/phases.h"
#include "core/lowering/visits.h"

static bool holds_loads(TwLowering *lowering, const TwStageNode *cache, const TwStageRead *read) {
  TwArena *arena = lowering->arena;
  const TwStageNode *reader = read->reader;
  const TwNodeRegion *region = tw_get_region(lowering, cache);
  if (!tw_site_is_within(tw_stage_node_get_body(reader),
                         cache->host->sites[cache->host_level + 1]) ||
      region->fused || tw_get_region(lowering, reader)->data_ends.count > 0)
    return false;
  TwElementUses uses = tw_list_reading_instances(lowering, reader, read->tensor).uses;
  TwVars roots = reader->stage->roots;
  TwExprs coordinates = tw_get_loops(lowering, reader)->coordinates;
  for (const TwElementUse *use = uses.at; use < uses.at + uses.count; use++) {
    TwExprs element = tw_expr_substitute(arena, use->load, roots, coordinates)->args;
    const TwExpr *is_held = tw_state_in_box(arena, element, region->kept);
    for (int i = 0; i < region->conditions.count; i++)
      is_held =
          tw_and(arena, is_held,
                 tw_expr_substitute(arena, region->conditions.at[i], cache->stage->roots, element));
    tw_enter_site(lowering, tw_stage_node_get_body(reader));
    tw_facts_assume(lowering->facts, tw_expr_substitute(arena, use->guard, roots, coordinates));
    tw_facts_assume(lowering->facts, tw_state_in_tensor(arena, use->load->tensor, element));
    if (!tw_facts_prove(lowering->facts, is_held))
      return false;
  }
  return true;
}

static const TwStageNode *find_holder_for_epilogue(const TwStageNode *source, int level) {
  for (int i = source->write_backs.count - 1; i >= 0; i--) {
    const TwStageNode *cache = source->write_backs.at[i];
    if (cache->host_level < level ||
        (cache->host_level == level && !tw_write_back_precedes_epilogues(cache)))
      return cache;
  }
  return source;
}

static const TwStageNode *find_holder(TwLowering *lowering, const TwStageRead *read) {
  const TwStageNode *follower = tw_read_find_follower(read);
  if (follower)
    return find_holder_for_epilogue(read->source, follower->host_level);
  for (int i = tw_read_is_recurrent(read) ? read->source->write_backs.count - 1 : -1; i >= 0; i--)
    if (holds_loads(lowering, read->source->write_backs.at[i], read))
      return read->source->write_backs.at[i];
  return read->source;
}

TwStageNodes tw_find_holders(TwLowering *lowering, const TwStageNode *node) {
  TwStageNodes holders = {0};
  for (int i = 0; i < node->reads.count; i++)
    tw_append(lowering->arena, &holders, find_holder(lowering, &node->reads.at[i]));
  return holders;
}
