/* The factors to which a drag along a ruler snaps. */
#pragma once

#include "core/base/arena.h"

/* In rising order: small factors, powers of two, multiples of a vector of `lanes`, the divisors of
 * `extent` that there is room for, and `current` unless it is 0. None is above `extent`, unless
 * that leaves no choice. */
TwInts tw_list_stops(TwArena *arena, int64_t extent, int lanes, int current);
