/* The vector accesses that go lane by lane, as the passes themselves decide it. */
#pragma once

#include "core/insight/insight.h"
#include "core/passes/backend/lone-lanes.h"
#include "core/schedule/schedule.h"

/* Whether some vector access is not plainly consecutive, so that only the passes can tell. */
bool tw_insight_may_gather(const TwInsight *insight);
/* Runs the passes, which takes too long for a window's own thread. */
TwLoneLanesList tw_find_gathers(TwArena *arena, const TwSchedule *schedule,
                                const TwMachine *machine);
/* Gives the insight a copy of them, or of a guess, so that it never runs the passes itself. */
void tw_insight_set_gathers(const TwInsight *insight, const TwMachine *machine,
                            TwLoneLanesList gathers);
/* None if it has yet to find them or be given them. */
TwLoneLanesList tw_insight_get_gathers(const TwInsight *insight, const TwMachine *machine);

/* The note that the C of `schedule`, whose nest the insight is of, gets about the access; or NULL.
 * If need be, it first finds the gathers. */
const char *tw_explain_gather(TwArena *arena, const TwSchedule *schedule, const TwInsight *insight,
                              const TwMachine *machine, const TwStoreInsight *store,
                              const TwAccessInsight *access);
