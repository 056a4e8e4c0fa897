#include "core/schedule/splits.h"

const TwStep *tw_schedule_make_split(TwArena *arena, const TwSchedule *schedule, TwPlace loop,
                                     int64_t factor, bool counts_parts) {
  const char *outer = tw_schedule_name_loop(arena, schedule, loop, "o");
  const char *inner = tw_schedule_name_loop(arena, schedule, loop, "i");
  return counts_parts ? tw_step(arena, TW_STEP_SPLIT, loop, tw_parts(factor), outer, inner)
                      : tw_step(arena, TW_STEP_SPLIT, loop, factor, outer, inner);
}

const TwStep *tw_schedule_make_tile(TwArena *arena, const TwSchedule *schedule, TwPlace outer,
                                    TwPlace inner, int rows, int columns) {
  const char *names[4];
  for (int i = 0; i < 4; i++)
    names[i] = tw_schedule_name_loop(arena, schedule, i % 2 ? inner : outer, i < 2 ? "o" : "i");
  return tw_step(arena, TW_STEP_TILE, outer, inner, rows, columns, names[0], names[1], names[2],
                 names[3]);
}
