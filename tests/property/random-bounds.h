/* Bounds for the reductions of a random kernel. */
#pragma once

#include "tests/property/draft.h"

/* Narrows some of its reduction axes, by other axes or by data, so its reads stay in bounds. */
void tw_add_random_bounds(TwArena *arena, GRand *random, TwDraft *draft);
