/* Random kernels that read within bounds. */
#pragma once

#include "tests/property/draft.h"

/* It has no steps. */
TwDraft tw_random_kernel(TwArena *arena, GRand *random, const char *name);
