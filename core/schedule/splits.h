/* Steps that split loops, and call the halves of `i` by free names such as `io` and `ii`. */
#pragma once

#include "core/schedule/schedule.h"

const TwStep *tw_schedule_make_split(TwArena *arena, const TwSchedule *schedule, TwPlace loop,
                                     int64_t factor, bool counts_parts);
const TwStep *tw_schedule_make_tile(TwArena *arena, const TwSchedule *schedule, TwPlace outer,
                                    TwPlace inner, int rows, int columns);
