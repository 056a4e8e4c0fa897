/* Where a pipeline would help. */
#pragma once

#include "core/schedule/schedule.h"

/* The innermost loop at which a cache or a pack is placed that calls in a queue fill: among those
 * of `stage` and of the stages inside it, or with NULL among all. TW_ROOT if there is none. */
TwPlace tw_suggest_pipeline(TwArena *arena, const TwSchedule *schedule, const char *stage);
