/* Random kernels that multiply and divide sizes, call `fn`s, and index by data that they assume. */
#pragma once

#include "tests/property/draft.h"

/* Its prelude has its `fn`s. */
TwDraft tw_random_reshaping_kernel(TwArena *arena, GRand *random, const char *name);
