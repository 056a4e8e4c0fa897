#include "core/advice/tryout.h"

bool tw_tryout_apply(TwTryout *tryout, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);

  GError *error = NULL;
  TwSchedule *next = tw_schedule_apply(tryout->schedule, line, NULL, &error);
  if (!next) {
    tryout->refusal = tw_arena_adopt(tryout->arena, error, (GDestroyNotify)g_error_free);
    return false;
  }
  tryout->schedule = tw_arena_adopt(tryout->arena, next, (GDestroyNotify)tw_schedule_unref);
  tryout->steps = tryout->steps ? tw_arena_printf(tryout->arena, "%s\n%s", tryout->steps, line)
                                : tw_arena_strdup(tryout->arena, line);
  return true;
}

bool tw_tryout_tensorize(TwTryout *tryout, const char *stage, const char *loop,
                         const TwRegion *region) {
  const char *choices = "";
  for (int i = 0; i < region->choices.count; i++)
    choices = tw_arena_printf(tryout->arena, "%s %s=%s", choices, region->choices.at[i].formal,
                              region->choices.at[i].actual);
  return tw_tryout_apply(tryout, "tensorize %s.%s with %s%s", stage, loop,
                         region->intrinsic->description->name, choices);
}

const char *tw_tryout_name_loop(const TwTryout *tryout, const char *stage, const char *base,
                                const char *suffix) {
  return tw_schedule_name_loop(tryout->arena, tryout->schedule, tw_loop(stage, base), suffix);
}

const char *tw_tryout_name_stage(const TwTryout *tryout, const char *base, const char *suffix) {
  return tw_schedule_name_stage(tryout->arena, tryout->schedule, base, suffix);
}
