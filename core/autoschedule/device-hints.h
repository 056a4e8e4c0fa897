/* The hints that lead to a schedule for a device. */
#pragma once

#include "core/autoschedule/adviser.h"
#include "core/autoschedule/hints.h"

/* The next of mapping, finishing and pipelining that has steps to add; false if none has. The hint
 * lives in `arena`. */
bool tw_find_device_hint(TwArena *arena, const TwAdviser *adviser, TwHint *hint);
