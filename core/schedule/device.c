#include "core/schedule/device.h"

#include "core/ir/attributes.h"

TwDeviceTouches tw_schedule_list_touches(TwArena *arena, const TwSchedule *schedule,
                                         const TwTarget *target) {
  return tw_list_device_touches(arena, tw_schedule_get_func(schedule), target);
}

const TwStep *tw_step_to_memory(TwArena *arena, const TwStageInfo *stage, const TwMemory *memory) {
  return tw_step(arena, TW_STEP_COMPUTE_AT, stage->name, stage->compute_place,
                 memory ? memory->name : "global");
}

static void add_once(TwArena *arena, TwStrings *names, const char *name) {
  if (!tw_strings_contain(*names, name))
    tw_append(arena, names, name);
}

/* A wrong target explains all the others. */
static const TwDeviceTouch *choose_touch(TwDeviceTouches touches) {
  for (int i = 0; i < touches.count; i++)
    if (touches.at[i].cause == TW_CAUSE_NO_IMPL)
      return &touches.at[i];
  return touches.at;
}

bool tw_schedule_check_touches(const TwSchedule *schedule, const TwTarget *target, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwDeviceTouches touches = tw_schedule_list_touches(arena, schedule, target);
  if (touches.count == 0 || !error)
    return touches.count == 0;
  const TwDeviceTouch *chosen = choose_touch(touches);
  TwStrings others = {0};
  for (int i = 0; i < touches.count; i++)
    if (touches.at[i].buffer != chosen->buffer)
      add_once(arena, &others, touches.at[i].buffer->name);
  const TwStageInfo *stage = tw_schedule_find_stage(schedule, chosen->buffer->name);
  const TwLocation *where = &tw_schedule_get_step(schedule, stage->memory_step - 1)->where;
  if (others.count > 0)
    tw_fail(error, TW_ERROR_REFUSED, where->line ? where : NULL,
            _("%s. The processor also touches %s"), chosen->message, tw_join_all(arena, others));
  else
    tw_fail(error, TW_ERROR_REFUSED, where->line ? where : NULL, "%s", chosen->message);
  TwUnfinished unfinished = {
      tw_arena_adopt(arena, tw_schedule_ref(schedule), (GDestroyNotify)tw_schedule_unref),
      target ? tw_arena_strdup(arena, target->name) : NULL};
  tw_error_set_detail(error, TW_DETAIL_UNFINISHED, tw_clone(arena, TwUnfinished, &unfinished),
                      arena);
  return false;
}
