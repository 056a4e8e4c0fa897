/* Where a function waits for the calls that it has started. */
#pragma once

#include "core/ir/stmt.h"

/* Adds waits and tickets to a function in which each call that has a queue has its impl, and none
 * is in a loop whose iterations run at once. */
const TwFunc *tw_place_waits(TwArena *arena, const TwFunc *func);
