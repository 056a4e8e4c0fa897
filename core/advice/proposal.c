#include "core/advice/proposal.h"

bool tw_proposal_add(TwProposal *proposal, const TwStep *step) {
  GError *error = NULL;
  TwSchedule *next = tw_schedule_apply_step(proposal->schedule, step, &error);
  if (!next) {
    proposal->refusal = tw_arena_adopt(proposal->arena, error, (GDestroyNotify)g_error_free);
    return false;
  }
  proposal->schedule = tw_arena_adopt(proposal->arena, next, (GDestroyNotify)tw_schedule_unref);
  tw_append(proposal->arena, &proposal->steps, step);
  return true;
}

bool tw_proposal_tensorize(TwProposal *proposal, const char *stage, const char *loop,
                           const TwRegion *region) {
  TwArena *arena = proposal->arena;
  const TwStep *step =
      tw_step(arena, TW_STEP_TENSORIZE, tw_loop(stage, loop), region->intrinsic->description->name);
  for (int i = 0; i < region->choices.count; i++)
    step = tw_step_with_option(arena, step, region->choices.at[i].formal,
                               region->choices.at[i].actual);
  return tw_proposal_add(proposal, step);
}
