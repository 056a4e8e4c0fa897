#include "core/advice/preparing.h"

#include "core/advice/covering.h"
#include "core/advice/flows.h"
#include "core/advice/mapping.h"
#include "core/advice/residents.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

/* An intrinsic takes its operands from buffers, so what is inlined into them is computed again. */
static void undo_inlining(TwProposal *proposal, const TwStageInfo *stage) {
  for (int i = 0; i < stage->reads.count; i++) {
    const TwStageInfo *source = tw_schedule_find_stage(proposal->schedule, stage->reads.at[i]);
    if (source && source->is_inlined)
      tw_proposal_try(proposal, TW_STEP_COMPUTE_AT, source->name, TW_ROOT);
  }
}

static void add_cache(TwProposal *proposal, TwStepId id, const char *name, TwPlace place) {
  tw_proposal_try(proposal, id, name, place,
                  tw_schedule_name_stage(proposal->arena, proposal->schedule, name, "_padded"));
}

/* Padding takes effect only once all that the axis moves has room for a margin. */
static void add_margins(TwProposal *proposal, const TwStageInfo *stage, const TwStage *definition,
                        int axis) {
  TwExprs loads = tw_expr_list_loads(proposal->arena, definition->value);
  for (int i = 0; i < loads.count; i++)
    if (tw_tensor_is_given(loads.at[i]->tensor) &&
        tw_expr_uses_var(loads.at[i], tw_stage_get_axis(definition, axis).var))
      add_cache(proposal, TW_STEP_CACHE_READ, loads.at[i]->tensor->name, stage->compute_place);
  if (axis < definition->axes.count && stage->tensor->kind == TW_TENSOR_OUTPUT)
    add_cache(proposal, TW_STEP_CACHE_WRITE, stage->name, stage->compute_place);
}

static bool has_tile(const TwProposal *proposal, const char *stage, const TwRegion *region) {
  return tw_rank_tiles(proposal->arena, proposal->schedule, tw_loop(stage, NULL), region).count > 0;
}

/* The matcher does not see a loop that runs once, as over a batch of one, until it is padded. */
static void pad_unit_loop(TwProposal *proposal, const TwStageInfo *stage, const TwRegion *region) {
  const TwStage *definition = tw_kernel_find_stage(region->kernel, stage->tensor);
  const TwStage *description = tw_intrinsic_get_stage(region->intrinsic);
  for (int i = 0; definition && i < stage->loops.count; i++) {
    int axis = stage->loops.at[i].axes.at[0];
    if (axis >= tw_stage_count_axes(definition) ||
        !tw_expr_equals_int(tw_stage_get_axis(definition, axis).extent, 1))
      continue;
    for (int j = 0; j < tw_stage_count_axes(description); j++) {
      int64_t grain = tw_axis_find_grain(proposal->arena, region->intrinsic, j);
      if (grain == 1 || stage->loops.at[i].is_reduction != (j >= description->axes.count))
        continue;
      TwProposal trial = *proposal;
      TwPlace loop = tw_loop(stage->name, stage->loops.at[i].name);
      add_margins(&trial, stage, definition, axis);
      if (tw_proposal_split(&trial, &loop, grain, TW_TAIL_PAD, NULL) &&
          has_tile(&trial, stage->name, region)) {
        *proposal = trial;
        return;
      }
    }
  }
}

void tw_prepare_stage(TwProposal *proposal, const char *name, const TwRegion *region) {
  const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, name);
  undo_inlining(proposal, stage);
  if (!has_tile(proposal, name, region))
    pad_unit_loop(proposal, stage, region);
}

/* Of the best tile; -1 if there is none. */
static int count_misplaced(const TwProposal *proposal, const char *stage, const TwRegion *region) {
  TwTiles tiles = tw_rank_tiles(proposal->arena, proposal->schedule, tw_loop(stage, NULL), region);
  int count = tiles.count > 0 ? 0 : -1;
  for (int i = 0; tiles.count > 0 && i < region->intrinsic->demands.count; i++)
    count += tw_match_misplaces(&tiles.at[0].match, region->intrinsic, i);
  return count;
}

static bool turn_buffer(TwProposal *proposal, const TwStageInfo *stage, const TwRegion *region) {
  int last = stage->loops.count - 1;
  for (int i = 0; tw_stage_info_is_unsplit(stage) && i < last; i++) {
    TwStrings swapped = {(const char *[]){stage->loops.at[last].name, stage->loops.at[i].name},
                         .count = 2};
    TwProposal trial = *proposal;
    if (tw_proposal_try(&trial, TW_STEP_REORDER_STORAGE, stage->name, swapped) &&
        count_misplaced(&trial, stage->name, region) == 0) {
      *proposal = trial;
      return true;
    }
  }
  return false;
}

void tw_prepare_copy(TwProposal *proposal, const char *name, const TwRegion *region) {
  const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, name);
  if (count_misplaced(proposal, name, region) <= 0)
    return;
  const TwDemand *own = stage->kind == TW_STAGE_WRITE_BACK
                            ? region->intrinsic->demands.at
                            : tw_intrinsic_get_output(region->intrinsic);
  if (!tw_operand_takes(own, stage->memory))
    tw_settle_stage(proposal, name, own->memory, NULL);
  TwStageLoops site;
  if (count_misplaced(proposal, name, region) == 0 || turn_buffer(proposal, stage, region) ||
      !tw_stage_loops_find(proposal->arena, proposal->schedule, name, NULL, &site))
    return;
  int64_t bound = tw_stage_loops_find_bound(&site, 0);
  TwPlace first = tw_loop(name, stage->loops.at[0].name);
  if (bound > 1)
    tw_proposal_split(proposal, &first, bound, TW_TAIL_GUARD, NULL);
}
