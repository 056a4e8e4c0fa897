#include "core/schedule/queues.h"

#include "core/device/concurrency.h"
#include "core/intrinsics/select.h"

static bool check(const TwSchedule *schedule, const TwTarget *target, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwFunc *func = tw_schedule_get_func(schedule);
  const TwFunc *selected = tw_select_device_calls(arena, func, tw_list_impl_targets(arena, target));
  return selected == func || tw_check_calls_in_order(selected, error);
}

bool tw_schedule_check_queues(const TwSchedule *schedule, const TwTarget *target, GError **error) {
  if (check(schedule, target, error))
    return true;
  /* With no steps there is no call, so this ends. */
  while (error && !check(tw_schedule_get_parent(schedule), target, NULL))
    schedule = tw_schedule_get_parent(schedule);
  const TwStep *step = tw_schedule_get_step(schedule, tw_schedule_count_steps(schedule) - 1);
  if (step->where.line)
    tw_error_locate(error, &step->where);
  return false;
}
