/* The vector accesses that go lane by lane, as the passes themselves decide it. */
#pragma once

#include "core/insight/insight.h"
#include "core/schedule/schedule.h"

/* The note that the C of `schedule`, whose nest the insight is of, gets about the access; or NULL.
 * The first question about an access that is not plainly consecutive runs the passes. */
const char *tw_explain_gather(TwArena *arena, const TwSchedule *schedule, const TwInsight *insight,
                              const TwMachine *machine, const TwStoreInsight *store,
                              const TwAccessInsight *access);
