#include "core/schedule/device.h"

#include "core/ir/attributes.h"
#include "core/ir/walk.h"

TwDeviceTouches tw_schedule_list_touches(TwArena *arena, const TwSchedule *schedule,
                                         const TwTarget *target) {
  return tw_list_device_touches(arena, tw_schedule_get_func(schedule), target);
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

/* The loops of a stage whose steps asked for a padded tail, and got a guarded one. */
static TwStrings list_unpadded(TwArena *arena, const TwSchedule *schedule, const char *stage) {
  TwStmts loops = tw_stmt_list(arena, tw_schedule_get_nest(schedule)->body, TW_STMT_FOR);
  TwStrings names = {0};
  for (int i = 0; i < loops.count; i++) {
    TwOrigin origin = loops.at[i]->origin;
    if (g_strcmp0(origin.stage, stage) != 0 || !origin.loop || origin.step <= 0 ||
        loops.at[i]->loop.tile == 0 || loops.at[i]->loop.tail == TW_TAIL_PAD)
      continue;
    const TwStep *step = tw_schedule_get_step(schedule, origin.step - 1);
    if (g_strcmp0(tw_step_get_option(step, "tail"), "pad") == 0)
      add_once(arena, &names, tw_arena_printf(arena, "%s.%s", stage, origin.loop));
  }
  return names;
}

static const char *explain(TwArena *arena, const TwSchedule *schedule, const TwDeviceTouch *touch) {
  TwStrings unpadded = {0};
  if (touch->cause == TW_CAUSE_SHORT_TILE)
    unpadded = list_unpadded(arena, schedule, touch->stmt->origin.stage);
  if (unpadded.count == 0)
    return touch->message;
  return tw_arena_printf(arena,
                         _("%s. The tail=pad of %s has no effect: it needs each operand in a cache "
                           "that is outside the tile, is no sliding window, and is read at plain "
                           "indices"),
                         touch->message, tw_join_all(arena, unpadded));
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
  const char *message = explain(arena, schedule, chosen);
  if (others.count > 0)
    tw_fail(error, TW_ERROR_REFUSED, where->line ? where : NULL,
            _("%s. The processor also touches %s"), message, tw_join_all(arena, others));
  else
    tw_fail(error, TW_ERROR_REFUSED, where->line ? where : NULL, "%s", message);
  TwUnfinished unfinished = {
      tw_arena_adopt(arena, tw_schedule_ref(schedule), (GDestroyNotify)tw_schedule_unref),
      target ? tw_arena_strdup(arena, target->name) : NULL};
  tw_error_set_detail(error, TW_DETAIL_UNFINISHED, tw_clone(arena, TwUnfinished, &unfinished),
                      arena);
  return false;
}
