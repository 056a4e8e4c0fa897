#include "app/editor/model/outcome.h"

#include "app/editor/model/figures.h"

#include <math.h>

static const char *keep(TwArena *arena, char *text) {
  return tw_arena_adopt(arena, text, g_free);
}

static TwOutcome state(TwOutcomeKind kind, const char *title, const char *detail) {
  return (TwOutcome){kind, title, .detail = detail};
}

static TwOutcome explain_absence(TwModel *model, TwJobs *jobs) {
  if (tw_model_get_problem(model))
    return state(TW_OUTCOME_UNKNOWN, _("Not timed"), _("The text has an error"));
  if (tw_jobs_is_working(jobs))
    return state(TW_OUTCOME_UNKNOWN, _("Measuring…"),
                 tw_jobs_is_checking(jobs) ? _("Checking this schedule…")
                                           : _("Timing this schedule…"));
  return state(TW_OUTCOME_UNKNOWN, _("Not timed yet"), _("Press Run to time this schedule"));
}

static void compare_with_start(TwArena *arena, TwModel *model, TwJobs *jobs, TwOutcome *outcome) {
  const char *time = outcome->title;
  const TwMeasurement *start = tw_model_find_measurement(model, 0);
  double least = tw_jobs_get_least_seconds(jobs, 0);
  double gain = tw_duration_find_gain(tw_measurement_get_duration(start), outcome->time);
  if (gain > 0) {
    int direction = tw_judge_gain(gain);
    outcome->kind = direction < 0 ? TW_OUTCOME_SLOWER : TW_OUTCOME_TIMED;
    outcome->title = direction ? keep(arena, tw_describe_gain(gain)) : _("No faster");
    outcome->detail =
        tw_arena_printf(arena, _("%s, from %s"), time,
                        keep(arena, tw_format_duration(tw_measurement_get_duration(start))));
  } else if (outcome->time.is_in_ticks) {
    outcome->detail = tw_arena_printf(arena, _("By the clock of %s"), tw_model_get_target(model));
  } else if (least > 0) {
    double bound = least / outcome->time.amount;
    gain = bound < 10 ? floor(10 * bound) / 10 : floor(bound); /* never rounded up */
    if (tw_judge_gain(gain) > 0)
      outcome->title = tw_arena_printf(arena, _("Over %s"), keep(arena, tw_describe_gain(gain)));
    outcome->detail = tw_arena_printf(arena, _("%s, from over %.0f s"), time, least);
  } else if (tw_jobs_is_working(jobs) && !tw_jobs_get_check(jobs)) {
    outcome->detail = _("Checking this schedule…");
  } else {
    outcome->detail = tw_jobs_is_working(jobs) ? _("Timing it with no schedule…")
                                               : _("Nothing to compare it with");
  }
  if (start && start->is_busy)
    outcome->caveat = _("The machine was busy");
}

TwOutcome tw_describe_outcome(TwArena *arena, TwModel *model, TwJobs *jobs) {
  const TwSchedule *schedule = tw_model_get_schedule(model);
  const TwCheck *check = tw_jobs_get_check(jobs);
  if (!schedule)
    return state(TW_OUTCOME_UNTIMED, _("No kernel"), _("Its speed will appear here"));
  if (check && !check->passed)
    return state(TW_OUTCOME_FAILED, check->failure.tensor ? _("Wrong result") : _("Check failed"),
                 _("See the Check tab"));
  if (tw_jobs_found_touches(jobs, tw_model_count_viewed(model)))
    return state(TW_OUTCOME_UNTIMED, _("Cannot run yet"), _("Loops still touch device memory"));
  if (tw_jobs_get_error(jobs))
    return state(TW_OUTCOME_FAILED, _("Not timed"), _("The Check tab says why"));
  if (check && check->venue == TW_RAN_BY_SIMDE)
    return state(TW_OUTCOME_UNTIMED, _("Not timed"), _("The target is only emulated here"));
  const TwMeasurement *time = tw_model_find_measurement(model, tw_model_count_viewed(model));
  TwDuration unchecked = tw_jobs_get_unchecked_time(jobs);
  TwDuration duration =
      tw_duration_is_known(unchecked) ? unchecked : tw_measurement_get_duration(time);
  if (!tw_duration_is_known(duration))
    return explain_absence(model, jobs);
  if (duration.amount == 0)
    return state(TW_OUTCOME_UNTIMED, _("Not on the device"), _("Its clock counts 0 ticks"));

  TwOutcome outcome = {TW_OUTCOME_TIMED, keep(arena, tw_format_duration(duration)),
                       _("With no schedule"), .time = duration};
  if (tw_schedule_count_steps(schedule) > 0)
    compare_with_start(arena, model, jobs, &outcome);
  if (tw_duration_is_known(unchecked))
    outcome.caveat = _("Not checked yet");
  else if (time->is_busy)
    outcome.caveat = _("The machine was busy");
  else if (tw_leaves_work_uncounted(model, time))
    outcome.caveat = _("The processor’s loops are not counted");
  else if (!check && !tw_jobs_is_working(jobs))
    outcome.caveat = _("From an earlier run");
  return outcome;
}
