#include "core/advice/pipelining.h"

#include "core/advice/flows.h"

static bool has_queue(const TwStmt *call) {
  for (int i = 0; call && i < call->call.intrinsic->impls.count; i++)
    if (call->call.intrinsic->impls.at[i].queue)
      return true;
  return false;
}

TwPlace tw_suggest_pipeline(TwArena *arena, const TwSchedule *schedule, const char *stage) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  TwPlace best = TW_ROOT;
  int best_depth = 0;
  for (int i = 0; i < stages.count; i++) {
    const TwStageInfo *copy = &stages.at[i];
    if (!tw_stage_info_is_read_copy(copy) || !copy->compute_place.loop ||
        !has_queue(tw_find_call(arena, schedule, copy->name)))
      continue;
    TwStmts loops = tw_list_loops_around(arena, schedule, copy->name, NULL);
    bool is_wanted = !stage || g_str_equal(stage, copy->name);
    for (int depth = 1; depth <= loops.count; depth++) {
      const TwStmt *loop = loops.at[depth - 1];
      is_wanted |= g_strcmp0(loop->origin.stage, stage) == 0;
      if (is_wanted && depth > best_depth && loop->loop.bound != 1 &&
          tw_place_equal(tw_loop(loop->origin.stage, loop->origin.loop), copy->compute_place)) {
        best = copy->compute_place;
        best_depth = depth;
      }
    }
  }
  return best;
}
