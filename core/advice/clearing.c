#include "core/advice/clearing.h"

#include "core/advice/flows.h"
#include "core/advice/placing.h"
#include "core/ir/attributes.h"

static bool remove_stage(TwProposal *proposal, const char *name, TwPlace refuge) {
  const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, name);
  TwProposal trial = *proposal;
  bool is_removed =
      stage->kind == TW_STAGE_COMPUTED
          ? (tw_place_is_within(trial.schedule, refuge, stage->store_place) ||
             tw_place_equal(stage->store_place, stage->compute_place) ||
             tw_proposal_try(&trial, TW_STEP_STORE_AT, name, refuge)) &&
                tw_proposal_add_around_packs(&trial,
                                             tw_step(trial.arena, TW_STEP_COMPUTE_AT, name, refuge))
          : tw_proposal_release(&trial, name) && tw_proposal_try(&trial, TW_STEP_INLINE, name);
  if (is_removed)
    *proposal = trial;
  return is_removed;
}

/* One may have to wait for another that is placed in it, or that copies it. */
static void remove_stages(TwProposal *proposal, TwStrings names, TwPlace refuge) {
  for (int before = G_MAXINT; names.count > 0 && names.count < before;) {
    TwStrings left = {0};
    for (int i = names.count - 1; i >= 0; i--)
      if (!remove_stage(proposal, names.at[i], refuge))
        tw_append(proposal->arena, &left, names.at[i]);
    before = names.count;
    names = left;
  }
}

static bool is_among(TwPlace place, const char *stage, TwStrings loops) {
  return g_strcmp0(place.stage, stage) == 0 && tw_strings_contain(loops, place.loop);
}

void tw_clear_loops(TwProposal *proposal, const char *name, TwStrings loops) {
  const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, name);
  TwStageInfos stages = tw_schedule_get_stages(proposal->schedule);
  for (int i = 0; i < stage->loops.count; i++)
    if (stage->loops.at[i].depth > 0 && tw_strings_contain(loops, stage->loops.at[i].name))
      tw_proposal_try(proposal, TW_STEP_PIPELINE, tw_loop(name, stage->loops.at[i].name), 1);
  TwStrings guests = {0};
  for (int i = 0; i < stages.count; i++)
    if (!stages.at[i].is_inlined && is_among(stages.at[i].compute_place, name, loops))
      tw_append(proposal->arena, &guests, stages.at[i].name);
  remove_stages(proposal, guests, stage->compute_place);
}

void tw_clear_stages(TwProposal *proposal, TwStrings stages) {
  TwStrings placed = {0};
  for (int i = 0; i < stages.count; i++) {
    const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, stages.at[i]);
    if (!stage->is_inlined && (stage->kind != TW_STAGE_COMPUTED || stage->compute_place.loop) &&
        !tw_find_call(proposal->arena, proposal->schedule, stage->name))
      tw_append(proposal->arena, &placed, stage->name);
  }
  remove_stages(proposal, placed, TW_ROOT);
}
