#include "core/schedule/unpipelined.h"

const TwFunc *tw_schedule_get_unpipelined_nest(TwArena *arena, const TwSchedule *schedule) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  TwSteps steps = {0};
  for (const TwStageInfo *stage = stages.at; stage < stages.at + stages.count; stage++)
    for (int i = 0; i < stage->loops.count; i++)
      if (stage->loops.at[i].depth > 0)
        tw_append(
            arena, &steps,
            tw_step(arena, TW_STEP_PIPELINE, tw_loop(stage->name, stage->loops.at[i].name), 1));
  /* Only the limit on the number of steps can refuse these. */
  TwSchedule *plain = tw_schedule_apply_steps(schedule, steps, NULL);
  return tw_schedule_get_nest(tw_arena_adopt(arena, plain ? plain : tw_schedule_ref(schedule),
                                             (GDestroyNotify)tw_schedule_unref));
}
