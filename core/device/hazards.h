/* Whether a call may still be unfinished when something else happens. A "true" from these means
 * only that the opposite was not shown. The waits that they are given are for the call's queue. */
#pragma once

#include "core/device/scoreboard.h"

typedef struct TwHazards TwHazards;

TwHazards *tw_hazards_new(TwArena *arena, const TwFunc *func);
void tw_hazards_free(TwHazards *hazards);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwHazards, tw_hazards_free)

/* Whether `use` may meet an element of `call`, an operand in the same buffer, that none of `waits`
 * has finished. Only runs in one iteration of the outermost `shared_loops` count. */
bool tw_may_meet_unfinished(TwHazards *hazards, const TwUse *call, const TwUse *use,
                            int shared_loops, TwPlannedWaits waits);
/* The same, whatever the elements: whether any run of `call` may be unfinished at `spot`. */
bool tw_may_be_unfinished(TwHazards *hazards, const TwSpot *call, const TwSpot *spot,
                          int shared_loops, TwPlannedWaits waits);
/* Whether `wait` may have anything left to wait for after `others`. */
bool tw_wait_may_matter(TwHazards *hazards, const TwPlannedWait *wait, TwPlannedWaits others);
