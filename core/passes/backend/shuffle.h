#pragma once

#include "core/passes/backend/lone-lanes.h"
#include "core/target/target.h"

/* The accesses that tw_shuffle_lanes would give notes, if it ran on `func`. */
TwLoneLanesList tw_foresee_lone_lanes(TwArena *arena, const TwFunc *func, const TwTarget *target);
