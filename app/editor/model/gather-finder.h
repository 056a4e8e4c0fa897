/* Finds the accesses that go lane by lane on another thread, since that takes a run of the passes.
 */
#pragma once

#include "core/insight/gathers.h"

typedef struct TwGatherFinder TwGatherFinder;

/* `on_news(owner)` is called on the main thread, when a guess has proved wrong. */
TwGatherFinder *tw_gather_finder_new(void (*on_news)(void *owner), void *owner);
void tw_gather_finder_free(TwGatherFinder *finder);

/* Gives the insight the gathers of `schedule`, whose nest it is of. Until they are found it gives
 * those of `guess`, which may be NULL, so that the marks do not blink at each edit. */
void tw_gather_finder_inform(TwGatherFinder *finder, const TwInsight *insight,
                             const TwSchedule *schedule, TwMachine machine, const TwInsight *guess);
void tw_gather_finder_forget(TwGatherFinder *finder);
