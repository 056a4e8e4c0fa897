/* An output that is computed inside a loop. Like any stage there, it computes at each visit what
 * is read there. But it is the caller's array, so the visits must together reach all of it, and
 * no two threads may write one element. */
#include "core/lowering/phases.h"
#include "core/lowering/visits.h"

static bool check_whole(TwLowering *lowering, const TwStageNode *node, const TwExpr *computed) {
  const char *example = NULL;
  TwSearchOutcome outcome = tw_find_uncomputed(lowering, node, computed, &example);
  if (outcome == TW_SEARCH_NONE)
    return true;
  const char *place = tw_site_describe(lowering->arena, tw_stage_node_get_leader(node)->place);
  if (outcome == TW_SEARCH_FOUND)
    return tw_refuse(lowering,
                     _("%s is an output, so all of it must be computed, but no iteration of %s "
                       "would compute %s"),
                     node->stage->name, place, example);
  return tw_refuse(lowering,
                   _("%s is an output, so all of it must be computed, and it could not be shown "
                     "that the iterations of %s reach all of it"),
                   node->stage->name, place);
}

static bool check_apart(TwLowering *lowering, const TwStageNode *node, const TwSite *loop,
                        const TwExpr *computed) {
  const char *example = _("they may write the same elements");
  return tw_find_computed_twice(lowering, node, loop, computed, &example) == TW_SEARCH_NONE ||
         tw_refuse(lowering,
                   _("%s is an output, which all iterations of %s share while they run at once, "
                     "and %s"),
                   node->stage->name, tw_site_describe(lowering->arena, loop), example);
}

bool tw_check_output_region(TwLowering *lowering, const TwStageNode *node) {
  const TwSite *place = tw_stage_node_get_leader(node)->place;
  if (!tw_stage_node_is_output(node) || !place->parent)
    return true;
  const TwExpr *computed = tw_state_computed(lowering, node, tw_get_region(lowering, node));
  if (!check_whole(lowering, node, computed))
    return false;
  for (const TwSite *site = place; site->parent; site = site->parent)
    if (tw_loop_marks[site->mark].is_concurrent && !check_apart(lowering, node, site, computed))
      return false;
  return true;
}
