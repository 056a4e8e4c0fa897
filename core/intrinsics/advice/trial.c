#include "core/intrinsics/advice/trial.h"

bool tw_trial_apply(TwTrial *trial, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);

  GError *error = NULL;
  TwSchedule *next = tw_schedule_apply(trial->schedule, line, NULL, &error);
  if (!next) {
    trial->refusal = tw_arena_adopt(trial->arena, error, (GDestroyNotify)g_error_free);
    return false;
  }
  trial->schedule = tw_arena_adopt(trial->arena, next, (GDestroyNotify)tw_schedule_unref);
  trial->steps = trial->steps ? tw_arena_printf(trial->arena, "%s\n%s", trial->steps, line)
                              : tw_arena_strdup(trial->arena, line);
  return true;
}

bool tw_trial_tensorize(TwTrial *trial, const char *stage, const char *loop,
                        const TwRegion *region) {
  const char *choices = "";
  for (int i = 0; i < region->choices.count; i++)
    choices = tw_arena_printf(trial->arena, "%s %s=%s", choices, region->choices.at[i].formal,
                              region->choices.at[i].actual);
  return tw_trial_apply(trial, "tensorize %s.%s with %s%s", stage, loop,
                        region->intrinsic->description->name, choices);
}

const char *tw_trial_name_loop(const TwTrial *trial, const char *stage, const char *base,
                               const char *suffix) {
  g_autofree char *wanted = g_strconcat(base, suffix, NULL);
  return tw_arena_adopt(trial->arena, tw_schedule_fresh_loop_name(trial->schedule, stage, wanted),
                        g_free);
}

const char *tw_trial_name_stage(const TwTrial *trial, const char *base, const char *suffix) {
  g_autofree char *wanted = g_strconcat(base, suffix, NULL);
  return tw_arena_adopt(trial->arena, tw_schedule_fresh_stage_name(trial->schedule, wanted),
                        g_free);
}
