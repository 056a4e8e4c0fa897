/* For code that asks what a schedule's loops compute, and not when. */
#pragma once

#include "core/schedule/schedule.h"

/* The nest as it would be with no pipelines, so with one copy of each loop. `arena` keeps it. */
const TwFunc *tw_schedule_get_unpipelined_nest(TwArena *arena, const TwSchedule *schedule);
