/* A stage that has epilogues computes what their readers need. Where an epilogue reads element by
 * element, that is the same box. Otherwise the box is traced back through the epilogue's reads:
 * rows 4 to 7 of Q[i] = max(P[2 * i], P[2 * i + 1]) need rows 8 to 15 of P. */
#include "core/intrinsics/description.h"
#include "core/lowering/phases.h"

bool tw_follows_by_elements(const TwStageNode *node) {
  while (node->stage->is_epilogue && node->dimensions)
    node = node->host;
  return !node->stage->is_epilogue;
}

static const TwExpr *bound_in_box(TwLowering *lowering, const TwPlanStage *stage, TwIntervals box,
                                  const TwExpr *index, bool upper) {
  TwArena *arena = lowering->arena;
  index = tw_is_about_indices(index) ? index : NULL;
  for (int i = 0; index && i < stage->roots.count; i++) {
    TwInterval range = i < box.count ? box.at[i] : (TwInterval){0};
    if (!range.low)
      range.low = tw_int(arena, 0);
    if (!range.high)
      range.high = tw_offset(arena, tw_stage_get_axis(stage->definition, i).extent, -1);
    index = tw_bound_over(lowering->facts, index, stage->roots.at[i], range, upper);
  }
  return index;
}

/* An empty `hull` holds nothing yet. */
static void widen(TwArena *arena, TwIntervals *hull, TwIntervals box) {
  if (hull->count == 0) {
    *hull = tw_list_copy(arena, box);
    return;
  }
  for (int i = 0; i < box.count; i++) {
    TwInterval old = hull->at[i];
    hull->at[i].low = old.low && box.at[i].low ? tw_min(arena, old.low, box.at[i].low) : NULL;
    hull->at[i].high = old.high && box.at[i].high ? tw_max(arena, old.high, box.at[i].high) : NULL;
  }
}

TwIntervals tw_trace_to_leader(TwLowering *lowering, const TwStageNode *node, TwIntervals box) {
  TwArena *arena = lowering->arena;
  TwStageNodes chain = {0};
  for (const TwStageNode *each = node; each; each = each->stage->is_epilogue ? each->host : NULL)
    tw_append(arena, &chain, each);
  TwIntervals *needed = tw_new_array(arena, TwIntervals, chain.count);
  needed[0] = box;
  for (int i = 0; i < chain.count; i++) {
    for (int j = i + 1; j < chain.count; j++) {
      TwExprs loads = tw_list_loads_of(arena, chain.at[i]->value, chain.at[j]->stage->tensor);
      for (int k = 0; k < loads.count; k++) {
        TwIntervals read = {0};
        for (int d = 0; d < loads.at[k]->args.count; d++) {
          const TwExpr *index = loads.at[k]->args.at[d];
          tw_append(
              arena, &read,
              (TwInterval){bound_in_box(lowering, chain.at[i]->stage, needed[i], index, false),
                           bound_in_box(lowering, chain.at[i]->stage, needed[i], index, true)});
        }
        widen(arena, &needed[j], read);
      }
    }
  }
  return needed[chain.count - 1];
}
