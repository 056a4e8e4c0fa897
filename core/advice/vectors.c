/* Vectors go along the loop in which the fewest accesses skip elements. What else it takes depends
 * on the reduction, if there is one:
 *
 *   none                      xo [xi]
 *   a small window            xo r s [xi], with r and s unrolled
 *   along the vectors         ko [ki], with a partial result in each lane
 *   across them               a tile of results in registers: see register-tile.c */
#include "core/advice/marks.h"
#include "core/advice/placing.h"
#include "core/schedule/carried.h"

#include <math.h>

enum {
  LONGEST_WHOLE = 4,   /* vectors in a loop that is vectorized without a split */
  SHORT_ROW = 16,      /* vectors in a row whose scalar remainder would take much of its time */
  MOST_PARTIALS = 4,   /* vectors of partial results, enough to hide the latency of an addition */
  TRIPS_A_PARTIAL = 8, /* below which merging the partial results costs more than they save */
  FEWEST_LANES = 4,
  MUCH_SLOWER = 2
};

static bool is_reduction(const TwLoopProfile *loop) {
  return loop->stmt->loop.is_reduction;
}

static bool is_long_enough(const TwStageProfile *profile, const TwLoopProfile *loop) {
  return loop->trips >= (is_reduction(loop) ? profile->lanes : MIN(FEWEST_LANES, profile->lanes));
}

static bool has_long_reduction(TwArena *arena, const TwStageProfile *profile) {
  TwLoopProfiles reductions = tw_profile_list_reductions(arena, profile, 0);
  return reductions.count > 0 && !tw_is_small_window(reductions);
}

static bool has_guests(const TwStageProfile *profile, const TwLoopProfile *loop) {
  TwStageInfos stages = tw_schedule_get_stages(profile->schedule);
  for (int i = 0; i < stages.count; i++)
    if (stages.at[i].kind == TW_STAGE_COMPUTED && !stages.at[i].is_inlined &&
        &stages.at[i] != profile->stage &&
        tw_place_is_within(profile->schedule, stages.at[i].compute_place, loop->place))
      return true;
  return false;
}

/* Roughly the time for each element, in that of a vector's lane. */
static double rate_loop(TwArena *arena, const TwStageProfile *profile, const TwLoopProfile *loop) {
  bool can_pack = !is_reduction(loop) && has_long_reduction(arena, profile);
  double cost = is_reduction(loop) ? 1.5 + (double)profile->lanes / (double)loop->trips : 1;
  for (int i = 0; i < profile->store->accesses.count; i++) {
    const TwAccessInsight *access = &profile->store->accesses.at[i];
    bool is_result = access->buffer == profile->store->stmt->store.buffer;
    int64_t stride = tw_profile_get_stride(profile, access, loop);
    if (stride <= 1 || (can_pack && tw_profile_find_reuse(profile, access)))
      continue;
    bool is_shuffled = stride == 2 && !access->is_write; /* out of two whole vectors */
    cost += is_result && can_pack ? 0.125 : is_shuffled ? 0.25 : access->is_write ? 3 : 2;
  }
  /* Stages in the loop would be drawn into its lanes, and lose their own. Their buffers also seem
   * not to move along it, which they then would. */
  if (has_guests(profile, loop))
    cost += 2 * profile->store->accesses.count;
  return cost * fmax((double)profile->lanes / (double)loop->trips, 1);
}

/* Of equals the inner is the best. -1 if all are too short, or carry a recurrence. */
static int choose_loop(TwArena *arena, const TwStageProfile *profile) {
  int best = -1;
  double lowest = INFINITY;
  for (int i = profile->loops.count - 1; i >= 0; i--) {
    const TwLoopProfile *loop = profile->loops.at[i];
    double cost = is_long_enough(profile, loop) && !tw_loop_carries(profile->schedule, loop->place)
                      ? rate_loop(arena, profile, loop)
                      : INFINITY;
    if (cost < lowest) {
      lowest = cost;
      best = i;
    }
  }
  return best;
}

static bool sink(TwProposal *proposal, TwPlace lanes) {
  return tw_proposal_sink(proposal, lanes.stage, (TwStrings){&lanes.loop, .count = 1});
}

static bool add_vectorize(TwProposal *proposal, TwPlace lanes) {
  return tw_proposal_add(proposal, tw_step(proposal->arena, TW_STEP_VECTORIZE, lanes));
}

/* A read that skips elements along the vectors, but not along an outer loop, is transposed. Blocks
 * of that loop then use the whole of each cache line while it is at hand. */
static void block_transpose(TwProposal *proposal, const TwStageProfile *profile, int index,
                            TwPlace lanes) {
  for (int i = 0; i < profile->store->accesses.count; i++) {
    const TwAccessInsight *access = &profile->store->accesses.at[i];
    int line = profile->machine->line_bytes / tw_type_size(access->buffer->type);
    for (int j = 0; j < index; j++) {
      const TwLoopProfile *loop = profile->loops.at[j];
      if (is_reduction(loop) || loop->trips < (int64_t)2 * line ||
          tw_profile_get_stride(profile, access, profile->loops.at[index]) < line ||
          tw_profile_get_stride(profile, access, loop) != 1)
        continue;
      TwProposal blocked = *proposal;
      TwPlace rows = loop->place;
      if (tw_proposal_split(&blocked, &rows, line, TW_TAIL_GUARD, NULL) &&
          tw_proposal_sink(&blocked, rows.stage,
                           (TwStrings){(const char *[]){rows.loop, lanes.loop}, .count = 2})) {
        *proposal = blocked;
        tw_proposal_say(proposal, _("Blocks of %d along %s use each cache line of %s in full."),
                        line, loop->place.loop, access->buffer->name);
      }
      return;
    }
  }
}

static bool vectorize_elements(TwProposal *proposal, const TwStageProfile *profile, int index,
                               TwTail tail) {
  const TwLoopProfile *loop = profile->loops.at[index];
  TwPlace lanes = loop->place;
  int64_t bound = loop->stmt->loop.bound, width = profile->lanes;
  while (width > loop->trips && width > FEWEST_LANES)
    width /= 2;
  if (bound > 0 &&
      (bound <= profile->lanes || (bound <= LONGEST_WHOLE * width && !(bound % width))))
    width = MIN(bound, profile->lanes);
  else if (!tw_proposal_split(proposal, &lanes, width, tail, NULL))
    return false;
  if (!sink(proposal, lanes) || !add_vectorize(proposal, lanes))
    return false;
  tw_proposal_say(proposal, _("Computes %d elements at a time along %s."), (int)width,
                  loop->place.loop);
  TwLoopProfiles window = tw_profile_list_reductions(proposal->arena, profile, index);
  if (window.count == 0)
    block_transpose(proposal, profile, index, lanes);
  else if (tw_is_small_window(window) && tw_propose_unrolled_window(proposal, window))
    tw_proposal_say(proposal, "%s", _("The window is unrolled."));
  return true;
}

/* The last vector of a short row overlaps the one before, where that is legal. */
static bool vectorize_row(TwProposal *proposal, const TwStageProfile *profile, int index) {
  const TwLoopProfile *loop = profile->loops.at[index];
  TwProposal shifted = *proposal;
  if (loop->trips % profile->lanes == 0 || loop->trips > (int64_t)SHORT_ROW * profile->lanes ||
      !vectorize_elements(&shifted, profile, index, TW_TAIL_SHIFT))
    return vectorize_elements(proposal, profile, index, TW_TAIL_GUARD);
  *proposal = shifted;
  return true;
}

/* The partial results are merged as soon as they are finished, so that they stay in registers. */
static void keep_partials_close(TwProposal *proposal, const char *stage, const char *partial) {
  const TwStageInfo *merge = tw_schedule_find_stage(proposal->schedule, stage);
  if (merge->loops.count > 1)
    tw_proposal_try(proposal, TW_STEP_COMPUTE_AT, partial,
                    tw_loop(stage, merge->loops.at[merge->loops.count - 2].name));
}

static bool reduce_in_lanes(TwProposal *proposal, const TwStageProfile *profile, int index) {
  TwArena *arena = proposal->arena;
  const TwLoopProfile *loop = profile->loops.at[index];
  const char *stage = profile->stage->name;
  double depth = tw_count_trips(tw_profile_list_reductions(arena, profile, 0));
  int width = MOST_PARTIALS * profile->lanes;
  while (width > profile->lanes && (width * TRIPS_A_PARTIAL > depth || width > loop->trips))
    width /= 2;
  TwPlace lanes = loop->place;
  int64_t bound = loop->stmt->loop.bound;
  if (bound > 0 && bound <= (int64_t)MOST_PARTIALS * profile->lanes && depth > (double)loop->trips)
    width = (int)bound;
  else if (!tw_proposal_split(proposal, &lanes, width, TW_TAIL_GUARD, NULL))
    return false;
  const char *partial = tw_schedule_name_stage(arena, proposal->schedule, stage, "_lanes");
  if (!sink(proposal, lanes) ||
      !tw_proposal_add(proposal, tw_step(arena, TW_STEP_RFACTOR, lanes, partial)) ||
      !add_vectorize(proposal, tw_loop(partial, lanes.loop)))
    return false;
  /* Loops that the user has split, marked or filled went to the partial stage, and must stay. */
  bool is_plain = profile->loops.count - tw_profile_list_reductions(arena, profile, 0).count ==
                      profile->stage->tensor->shape.count &&
                  !tw_profile_find_mark(profile, TW_LOOP_PARALLEL);
  if (is_plain || profile->stage->compute_place.loop)
    keep_partials_close(proposal, stage, partial);
  tw_proposal_say(proposal,
                  _("Keeps %d partial results along %s in vectors, and combines them at the end."),
                  width, loop->place.loop);
  for (int i = 0; i < profile->store->accesses.count; i++)
    if (tw_profile_get_stride(profile, &profile->store->accesses.at[i], loop) > 1)
      tw_propose_pack(proposal, profile, &profile->store->accesses.at[i], TW_ROOT);
  return true;
}

static bool vectorize_along(TwProposal *proposal, const TwStageProfile *profile, int index) {
  if (is_reduction(profile->loops.at[index]))
    return reduce_in_lanes(proposal, profile, index);
  TwProposal tiled = *proposal;
  if (!has_long_reduction(proposal->arena, profile) ||
      !tw_propose_register_tile(&tiled, profile, index))
    return vectorize_row(proposal, profile, index);
  *proposal = tiled;
  return true;
}

bool tw_propose_vectors(TwProposal *proposal, const TwStageProfile *profile, int loop,
                        GError **error) {
  TwArena *arena = proposal->arena;
  const char *stage = profile->stage->name;
  const TwLoopProfile *marked = tw_profile_find_mark(profile, TW_LOOP_VECTOR);
  if (marked)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s already runs in the vectors of %s"), stage,
                   tw_place_format(arena, marked->place));
  int best = choose_loop(arena, profile);
  if (loop >= 0 && best >= 0 && !is_long_enough(profile, profile->loops.at[loop])) {
    tw_proposal_say(proposal, _("%s is too short to fill a vector."),
                    profile->loops.at[loop]->place.loop);
    loop = best;
  } else if (loop >= 0 && best >= 0 && !is_reduction(profile->loops.at[loop]) &&
             rate_loop(arena, profile, profile->loops.at[loop]) >
                 MUCH_SLOWER * rate_loop(arena, profile, profile->loops.at[best])) {
    tw_proposal_say(proposal, _("Neighbours along %s are far apart in memory."),
                    profile->loops.at[loop]->place.loop);
    loop = best;
  }
  for (int i = profile->loops.count - 1; loop < 0 && best < 0 && i >= 0; i--)
    if (is_long_enough(profile, profile->loops.at[i]))
      loop = i; /* it carries a recurrence, as its refusal will say */
  if (loop < 0 && best < 0)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("no loop of %s is long enough to fill a vector here"), stage);
  loop = loop < 0 ? best : loop;
  if (!vectorize_along(proposal, profile, loop))
    return tw_proposal_fail(proposal, error);
  if (best >= 0 && best != loop)
    tw_proposal_say(proposal, _("Vectors along %s may be faster still."),
                    profile->loops.at[best]->place.loop);
  return true;
}
