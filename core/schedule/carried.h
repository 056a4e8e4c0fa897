/* The loops that carry a recurrence: those of which one iteration reads what an earlier one wrote.
 */
#pragma once

#include "core/schedule/schedule.h"

/* The dependences that `loop` carries. A shared loop may be named through any of its stages. */
TwDependences tw_list_carried(TwArena *arena, const TwSchedule *schedule, TwPlace loop);
bool tw_loop_carries(const TwSchedule *schedule, TwPlace loop);
/* The loops of its stage around `loop` that carry something, and so are worth skewing it by. The
 * nearest is first. */
TwStrings tw_list_skew_bases(TwArena *arena, const TwSchedule *schedule, TwPlace loop);
