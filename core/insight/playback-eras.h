/* When a store computes one element: in the iteration that is played, before it, or later. */
#pragma once

#include "core/insight/playback-moment.h"

/* TW_ELEMENT_WRITTEN, TW_ELEMENT_DONE or TW_ELEMENT_UNTOUCHED. The store is inside the played loop,
 * and has a claim. */
TwElementState tw_moment_find_era(const TwMoment *moment, const TwStoreInsight *store,
                                  TwRanges element);
