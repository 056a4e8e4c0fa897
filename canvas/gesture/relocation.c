/* The step stays where it is if it can. If a later step makes its new place, it sinks below that
 * one, and takes along the steps that cannot do without it:
 *
 *   pack B at C.i -> Bp              split C.j 16 -> jo ji
 *   unroll Bp.k               →      pack B at C.jo -> Bp
 *   split C.j 16 -> jo ji            unroll Bp.k */
#include "canvas/gesture/relocation.h"

#include "core/advice/proposal.h"

typedef struct {
  const TwSchedule *schedule;
  const TwStageInfo *copy;
  TwPlace place;
  TwProposal above; /* the steps that it has sunk below */
  TwSteps sinking;  /* its own, and those that need it */
  TwInts lifted;    /* the numbers that those had, and of the steps that go */
} Sinker;

/* An earlier move of the copy would undo this one. */
static bool is_superseded(const Sinker *sinker, const TwStep *step) {
  return step->kind->id == TW_STEP_COMPUTE_AT &&
         g_str_equal(step->words.at[0].text, sinker->copy->name);
}

static bool try_after(const Sinker *sinker, int last, TwRelocation *relocation) {
  TwArena *arena = sinker->above.arena;
  TwProposal trial = sinker->above;
  for (int i = 0; i < sinker->sinking.count; i++)
    if (!tw_proposal_try_step(&trial, sinker->sinking.at[i]))
      return false;
  TwStepChanges changes = {0};
  for (int i = 0; i < sinker->lifted.count; i++)
    if (sinker->lifted.at[i] != last)
      tw_append(arena, &changes, (TwStepChange){sinker->lifted.at[i], ""});
  const char *lines = tw_steps_format(arena, sinker->sinking);
  if (changes.count == sinker->lifted.count)
    lines = tw_arena_printf(
        arena, "%s\n%s",
        tw_steps_format(arena, TW_STEPS(tw_schedule_get_step(sinker->schedule, last - 1))), lines);
  tw_append(arena, &changes, (TwStepChange){last, lines});
  for (int i = last; i < tw_schedule_count_steps(sinker->schedule); i++) {
    const TwStep *step = tw_schedule_get_step(sinker->schedule, i);
    if (is_superseded(sinker, step))
      tw_append(arena, &changes, (TwStepChange){step->number, ""});
    else if (!tw_proposal_try_step(&trial, step))
      return false;
  }
  *relocation = (TwRelocation){changes, sinker->sinking.at[0], trial.schedule};
  /* A later split hands on what is placed at its loop, perhaps under the same name. */
  return tw_place_equal(tw_schedule_find_stage(trial.schedule, sinker->copy->name)->compute_place,
                        sinker->place);
}

bool tw_relocate_copy(TwArena *arena, const TwSchedule *schedule, const TwStageInfo *copy,
                      TwPlace place, TwRelocation *relocation) {
  if (copy->step == 0) /* no step made it */
    return false;
  const TwSchedule *before = schedule;
  while (tw_schedule_count_steps(before) >= copy->step)
    before = tw_schedule_get_parent(before);
  Sinker sinker = {schedule, copy, place, .above = {arena, .schedule = before}};
  const TwStep *own = tw_schedule_get_step(schedule, copy->step - 1);
  tw_append(arena, &sinker.sinking,
            tw_step_with(arena, own, tw_step_get(own, TW_WORD_PLACE, 0), place));
  tw_append(arena, &sinker.lifted, copy->step);
  bool is_found = try_after(&sinker, copy->step, relocation);
  for (int i = copy->step; !is_found && i < tw_schedule_count_steps(schedule); i++) {
    const TwStep *step = tw_schedule_get_step(schedule, i);
    if (tw_proposal_try_step(&sinker.above, step)) {
      is_found = try_after(&sinker, step->number, relocation);
      continue;
    }
    tw_append(arena, &sinker.lifted, step->number);
    if (!is_superseded(&sinker, step))
      tw_append(arena, &sinker.sinking, step);
  }
  return is_found;
}
