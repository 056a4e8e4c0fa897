#include "core/schedule/carried.h"

static bool is_carried_by(const TwDependence *dependence, TwPlace loop) {
  if (dependence->carrier < 0)
    return false;
  TwPlace carrier = dependence->loops.at[dependence->carrier];
  return g_strcmp0(carrier.loop, loop.loop) == 0 &&
         (g_strcmp0(carrier.stage, loop.stage) == 0 ||
          g_strcmp0(dependence->writer, loop.stage) == 0 ||
          g_strcmp0(dependence->reader, loop.stage) == 0);
}

TwDependences tw_list_carried(TwArena *arena, const TwSchedule *schedule, TwPlace loop) {
  TwDependences all = tw_schedule_get_dependences(schedule), carried = {0};
  for (int i = 0; i < all.count; i++)
    if (is_carried_by(&all.at[i], loop))
      tw_append(arena, &carried, all.at[i]);
  return carried;
}

bool tw_loop_carries(const TwSchedule *schedule, TwPlace loop) {
  TwDependences all = tw_schedule_get_dependences(schedule);
  for (int i = 0; i < all.count; i++)
    if (is_carried_by(&all.at[i], loop))
      return true;
  return false;
}

TwStrings tw_list_skew_bases(TwArena *arena, const TwSchedule *schedule, TwPlace loop) {
  const TwStageInfo *stage = loop.stage && tw_schedule_get_dependences(schedule).count > 0
                                 ? tw_schedule_find_stage(schedule, loop.stage)
                                 : NULL;
  TwStrings bases = {0};
  bool is_outside = false;
  for (int i = stage ? stage->loops.count - 1 : -1; i >= 0; i--) {
    TwLoopInfo each = stage->loops.at[i];
    if (is_outside && tw_loop_carries(schedule, tw_loop(loop.stage, each.name)))
      tw_append(arena, &bases, each.name);
    is_outside |= !each.is_reduction && g_str_equal(each.name, loop.loop);
  }
  return bases;
}
