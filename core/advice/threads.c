/* Threads cost microseconds to start, so they go as far out as they can: for a stage that is
 * computed in another's loops, that is one of those. */
#include "core/advice/marks.h"

#include "core/advice/placing.h"
#include "core/schedule/splits.h"

enum { FEWEST_PARTS = 8, TRIPS_A_CORE = 4 };

static int count_parts(const TwStageProfile *profile) {
  return MAX(profile->machine->cores, FEWEST_PARTS);
}

static bool add_parallel(TwProposal *proposal, TwPlace loop) {
  return tw_proposal_add(proposal, tw_step(proposal->arena, TW_STEP_PARALLEL, loop));
}

/* `*loop` becomes the loop over the parts. */
static bool split_into_parts(TwProposal *proposal, TwPlace *loop, int parts) {
  const TwStep *split =
      tw_schedule_make_split(proposal->arena, proposal->schedule, *loop, parts, true);
  loop->loop = split->names.at[0].text;
  return tw_proposal_add(proposal, split);
}

static bool raise_loop(TwProposal *proposal, TwPlace loop) {
  const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, loop.stage);
  TwStrings others = {0};
  for (int i = 0; i < stage->loops.count; i++)
    if (!g_str_equal(stage->loops.at[i].name, loop.loop))
      tw_append(proposal->arena, &others, stage->loops.at[i].name);
  return tw_proposal_sink(proposal, loop.stage, others);
}

static bool reduce_in_parts(TwProposal *proposal, const TwStageProfile *profile,
                            const TwLoopProfile *loop) {
  TwArena *arena = proposal->arena;
  TwPlace parts = loop->place;
  const char *partial = tw_schedule_name_stage(arena, proposal->schedule, parts.stage, "_parts");
  if (!split_into_parts(proposal, &parts, count_parts(profile)) || !raise_loop(proposal, parts) ||
      !tw_proposal_add(proposal, tw_step(arena, TW_STEP_RFACTOR, parts, partial)))
    return false;
  tw_proposal_say(proposal,
                  _("Threads reduce %d parts of %s, whose results are combined at the end."),
                  count_parts(profile), loop->place.loop);
  return add_parallel(proposal, tw_loop(partial, parts.loop));
}

/* Those whose buffer all trips of the loop share, though each trip computes a part of it. */
static TwStrings list_sliding(const TwProposal *proposal, TwPlace loop) {
  TwStageInfos stages = tw_schedule_get_stages(proposal->schedule);
  TwStrings found = {0};
  for (int i = 0; i < stages.count; i++)
    if (!stages.at[i].is_inlined &&
        tw_place_is_within(proposal->schedule, stages.at[i].compute_place, loop) &&
        !tw_place_is_within(proposal->schedule, stages.at[i].store_place, loop))
      tw_append(proposal->arena, &found, stages.at[i].name);
  return found;
}

/* A window slides in one thread only, so each thread gets a strip and windows of its own. */
static bool slide_in_strips(TwProposal *proposal, const TwStageProfile *profile,
                            const TwLoopProfile *loop, TwStrings sliding) {
  TwPlace strips = loop->place;
  if (loop->trips >= (int64_t)TRIPS_A_CORE * count_parts(profile) &&
      !split_into_parts(proposal, &strips, count_parts(profile)))
    return false;
  for (int i = 0; i < sliding.count; i++)
    if (!tw_proposal_add(proposal,
                         tw_step(proposal->arena, TW_STEP_STORE_AT, sliding.at[i], strips)))
      return false;
  g_autofree char *names = tw_join_names(sliding, G_MAXINT);
  tw_proposal_say(proposal, _("Each thread takes strips of %s, with buffers of its own for %s."),
                  loop->place.loop, names);
  return add_parallel(proposal, strips);
}

static bool share_loop(TwProposal *proposal, const TwStageProfile *profile,
                       const TwLoopProfile *loop) {
  if (loop->stmt->loop.is_reduction)
    return reduce_in_parts(proposal, profile, loop);
  if (tw_proposal_try(proposal, TW_STEP_PARALLEL, loop->place)) {
    tw_proposal_say(proposal, _("Threads share the trips of %s."),
                    tw_place_format(proposal->arena, loop->place));
    return true;
  }
  TwStrings sliding = list_sliding(proposal, loop->place);
  if (sliding.count > 0)
    return slide_in_strips(proposal, profile, loop, sliding);
  tw_proposal_say(proposal, _("%s goes outermost, and threads share its trips."), loop->place.loop);
  return raise_loop(proposal, loop->place) && add_parallel(proposal, loop->place);
}

/* The outermost spatial loop that keeps all cores busy, or else the longest. A reduction loop
 * takes more steps, so it is chosen only if the spatial loops are too few for the cores. */
static const TwLoopProfile *choose_loop(const TwStageProfile *profile) {
  const TwLoopProfile *longest[2] = {NULL, NULL};
  int cores = MAX(profile->machine->cores, 2);
  for (int i = 0; i < profile->around.count; i++) {
    const TwLoopProfile *loop = profile->around.at[i];
    bool is_reduction = loop->stmt->loop.is_reduction;
    if (loop->trips < 2 || loop->stmt->loop.mark != TW_LOOP_SERIAL || !loop->place.loop)
      continue;
    if (!is_reduction && (loop->trips >= (int64_t)TRIPS_A_CORE * cores || loop->trips % cores == 0))
      return loop;
    if (!longest[is_reduction] || loop->trips > longest[is_reduction]->trips)
      longest[is_reduction] = loop;
  }
  return longest[0] && (longest[0]->trips >= cores || !longest[1]) ? longest[0] : longest[1];
}

bool tw_propose_threads(TwProposal *proposal, const TwStageProfile *profile, int loop,
                        GError **error) {
  const char *stage = profile->stage->name;
  const TwLoopProfile *marked = tw_profile_find_mark(profile, TW_LOOP_PARALLEL);
  if (marked)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s already runs in the threads of %s"), stage,
                   tw_place_format(proposal->arena, marked->place));
  const TwLoopProfile *chosen = loop < 0 ? choose_loop(profile) : profile->loops.at[loop];
  if (!chosen)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s has no loop left for threads to share"),
                   stage);
  return share_loop(proposal, profile, chosen) || tw_proposal_fail(proposal, error);
}
