#include "core/lowering/margins.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/lowering/flat-nest.h"
#include "core/lowering/phases.h"
#include "core/lowering/statements.h"

static bool chooses_by_data(TwArena *arena, const TwExpr *value) {
  TwExprs loads = tw_expr_list_loads(arena, value);
  for (int i = 0; i < loads.count; i++)
    for (int d = 0; d < loads.at[i]->args.count; d++)
      if (!tw_is_about_indices(loads.at[i]->args.at[d]))
        return true;
  return false;
}

static bool pads_terms_with(const TwLowering *lowering, const TwStageRead *read) {
  const TwPlanStage *stage = read->reader->stage;
  const TwAxisTree *axes = tw_get_loops(lowering, read->reader)->axes;
  TwExprs loads =
      tw_list_loads_of(lowering->arena, tw_get_region(lowering, read->reader)->value, read->tensor);
  for (int i = stage->spatial_count; i < stage->roots.count; i++)
    if (tw_axis_tree_find(axes, stage->roots.at[i])->overruns &&
        tw_exprs_use_var(loads, stage->roots.at[i]))
      return true;
  return false;
}

bool tw_margins_matter(const TwLowering *lowering, const TwStageNode *node) {
  for (int i = 0; node->stage->kind != TW_STAGE_WRITE_BACK && i < node->readers.count; i++) {
    const TwStageNode *reader = node->readers.at[i].reader;
    if (tw_stage_node_is_read_copy(reader) || pads_terms_with(lowering, &node->readers.at[i]) ||
        chooses_by_data(lowering->arena, tw_get_region(lowering, reader)->value))
      return true;
  }
  return false;
}

static bool covers_slots(TwLowering *lowering, const TwStageNode *node) {
  TwArena *arena = lowering->arena;
  TwIntervals written = tw_find_written_box(lowering, node, -1, true);
  TwFlatNest slots;
  if (!tw_flat_nest_read(arena, tw_lower_slots(lowering, node), &slots))
    return false;
  int depth = tw_flat_nest_enter(lowering->facts, slots);
  bool covers = true;
  for (int d = 0; covers && d < written.count; d++)
    covers = tw_facts_prove_le(lowering->facts,
                               tw_add(arena, tw_get_region(lowering, node)->starts.at[d],
                                      tw_var(arena, node->stage->roots.at[d])),
                               written.at[d].high);
  tw_facts_drop_to(lowering->facts, depth);
  return covers;
}

/* A tile that overruns its region within the tensor would copy elements, and not zeros. */
static bool pads_only_past_tensor(TwLowering *lowering, const TwStageNode *node) {
  TwArena *arena = lowering->arena;
  const TwNodeLoops *loops = tw_get_loops(lowering, node);
  tw_enter_site(lowering, tw_stage_node_get_body(node));
  for (int d = 0; d < loops->coordinates.count; d++)
    tw_facts_assume(lowering->facts, tw_binary(arena, TW_OP_LT, loops->coordinates.at[d],
                                               node->stage->tensor->shape.at[d]));
  bool is_live = tw_facts_prove(lowering->facts, tw_and_all(arena, loops->axes->padding));
  tw_enter_site(lowering, node->place);
  return is_live;
}

bool tw_copies_its_margins(TwLowering *lowering, const TwStageNode *node) {
  const TwNodeRegion *region = tw_get_region(lowering, node);
  return node->stage->kind == TW_STAGE_CACHE_READ && region->value->op == TW_OP_LOAD &&
         region->value->tensor == node->stage->tensor &&
         tw_get_loops(lowering, node)->axes->padding.count > 0 &&
         region->entry_tests.count + region->wanted.count == 0 &&
         pads_only_past_tensor(lowering, node) && covers_slots(lowering, node);
}
