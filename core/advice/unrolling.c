#include "core/advice/marks.h"

enum { COPIES = 4, LONGEST_UNROLLED = 16 };

static bool is_unmarked(const TwLoopProfile *loop) {
  return loop->trips > 1 && loop->stmt->loop.mark == TW_LOOP_SERIAL;
}

bool tw_propose_unrolled_window(TwProposal *proposal, TwLoopProfiles window) {
  int before = proposal->steps.count;
  for (int i = 0; i < window.count; i++)
    if (is_unmarked(window.at[i]))
      tw_proposal_try(proposal, TW_STEP_UNROLL, window.at[i]->place);
  return proposal->steps.count > before;
}

/* Copies of a whole reduction would gain nothing, so they go inside it, just outside any vectors.
 * There each has a sum of its own, and they share what they read. */
static void jam(TwProposal *proposal, const TwStageProfile *profile, int index, TwPlace copies) {
  if (profile->loops.at[index]->stmt->loop.is_reduction ||
      tw_profile_list_reductions(proposal->arena, profile, index).count == 0)
    return;
  TwStrings inner = {0};
  tw_append(proposal->arena, &inner, copies.loop);
  const TwLoopProfile *last = profile->loops.at[profile->loops.count - 1];
  if (last->stmt->loop.mark == TW_LOOP_VECTOR)
    tw_append(proposal->arena, &inner, last->place.loop);
  if (tw_proposal_sink(proposal, copies.stage, inner))
    tw_proposal_say(proposal, "%s", _("The copies share one pass of the reduction."));
}

static bool unroll_loop(TwProposal *proposal, const TwStageProfile *profile, int index) {
  const TwLoopProfile *loop = profile->loops.at[index];
  TwPlace copies = loop->place;
  int64_t bound = loop->stmt->loop.bound;
  if (bound > 0 && bound <= LONGEST_UNROLLED && tw_proposal_try(proposal, TW_STEP_UNROLL, copies))
    return true;
  int factor = (int)CLAMP(loop->trips, 2, COPIES);
  if (!tw_proposal_split(proposal, &copies, factor, TW_TAIL_GUARD, NULL))
    return false;
  tw_proposal_say(proposal, _("Writes out %d trips of %s at a time."), factor, loop->place.loop);
  jam(proposal, profile, index, copies);
  return tw_proposal_add(proposal, tw_step(proposal->arena, TW_STEP_UNROLL, copies));
}

bool tw_propose_unrolling(TwProposal *proposal, const TwStageProfile *profile, int loop,
                          GError **error) {
  TwLoopProfiles window = tw_profile_list_reductions(proposal->arena, profile, 0);
  if (loop < 0 && tw_is_small_window(window) && tw_propose_unrolled_window(proposal, window)) {
    tw_proposal_say(proposal, "%s", _("The window is unrolled."));
    return true;
  }
  for (int i = profile->loops.count - 1; loop < 0 && i >= 0; i--)
    if (is_unmarked(profile->loops.at[i]))
      loop = i;
  if (loop < 0)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s has no loop left to unroll"),
                   profile->stage->name);
  return unroll_loop(proposal, profile, loop) || tw_proposal_fail(proposal, error);
}
