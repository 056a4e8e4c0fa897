#include "core/advice/preparing.h"

#include "core/advice/equipment.h"
#include "core/advice/mapping.h"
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
