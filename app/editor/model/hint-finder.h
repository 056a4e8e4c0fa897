/* Looks for the hints of one schedule on another thread, once for all who ask. */
#pragma once

#include "core/autoschedule/hints.h"

typedef struct TwHintFinder TwHintFinder;

/* `on_found(owner)` is called on the main thread. */
TwHintFinder *tw_hint_finder_new(void (*on_found)(void *owner), void *owner);
void tw_hint_finder_free(TwHintFinder *finder);

/* The hints, lent until they are forgotten. Until they are found it returns NULL, and starts the
 * search if none is under way. So the arguments must be the same until then. */
const TwHints *tw_hint_finder_ask(TwHintFinder *finder, const TwSchedule *schedule,
                                  TwBindings sizes, TwMachine machine, const char *target);
/* Whether it still lends this hint, which is not read. */
bool tw_hint_finder_has(const TwHintFinder *finder, const TwHint *hint);
void tw_hint_finder_forget(TwHintFinder *finder);
