#include "core/schedule/device.h"

#include "core/ir/attributes.h"

enum { MOST_STAGES_FIXED = 6 };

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

static bool is_by(const TwDeviceTouch *touch, const char *stage) {
  return g_strcmp0(touch->stmt->origin.stage, stage) == 0;
}

static bool ends_touches(const TwSchedule *schedule, const TwStep *step, const char *stage,
                         const TwTarget *target) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) after = tw_schedule_apply_step(schedule, step, NULL);
  TwDeviceTouches left =
      after ? tw_schedule_list_touches(arena, after, target) : (TwDeviceTouches){0};
  for (int i = 0; i < left.count; i++)
    if (is_by(&left.at[i], stage))
      return false;
  return after != NULL;
}

/* The tensorize of the most loops after which the stage touches nothing, or NULL. */
static const TwStep *find_tensorize(TwArena *arena, const TwSchedule *schedule, const char *name,
                                    const TwTarget *target) {
  const TwProgram *program = tw_schedule_get_program(schedule);
  const TwStageInfo *stage = tw_schedule_find_stage(schedule, name);
  for (int i = 0; stage && i < stage->loops.count; i++) {
    for (int j = 0; j < program->intrinsics.count; j++) {
      const TwIntrinsic *intrinsic = program->intrinsics.at[j];
      const TwStep *step = tw_step(arena, TW_STEP_TENSORIZE, tw_loop(name, stage->loops.at[i].name),
                                   intrinsic->description->name);
      if (!intrinsic->is_builtin && ends_touches(schedule, step, name, target))
        return step;
    }
  }
  return NULL;
}

static void offer_tensorizes(TwArena *arena, const TwSchedule *schedule, TwDeviceTouches touches,
                             const TwTarget *target, GError **error) {
  TwStrings stages = {0};
  for (int i = 0; i < touches.count; i++)
    if (touches.at[i].cause == TW_CAUSE_LOOPS && touches.at[i].stmt->origin.stage)
      add_once(arena, &stages, touches.at[i].stmt->origin.stage);
  TwSteps steps = {0};
  g_autoptr(TwSchedule) fixed = tw_schedule_ref(schedule);
  for (int i = 0; i < MIN(stages.count, MOST_STAGES_FIXED); i++) {
    const TwStep *step = find_tensorize(arena, fixed, stages.at[i], target);
    if (!step)
      continue;
    g_autoptr(TwSchedule) before = fixed;
    fixed = tw_schedule_apply_step(before, step, NULL);
    tw_append(arena, &steps, step);
  }
  if (steps.count > 0)
    tw_error_offer(error, _("Add to the end of the schedule"), steps);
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
  offer_tensorizes(arena, schedule, touches, target, error);
  return false;
}
