/* Random kernels that read within bounds. */
#pragma once

#include "tests/property/constructs.h"
#include "tests/property/draft.h"

/* It has no steps. */
TwDraft tw_random_kernel(TwArena *arena, GRand *random, const char *name);
/* It may have a prelude, and first steps for a scatter or an argmax. Bounds and signatures are
 * added afterwards, by their own files. */
TwDraft tw_random_kernel_with(TwArena *arena, GRand *random, const char *name,
                              TwConstructs constructs);
/* For the `when` of a schedule; NULL if the parameter that was drawn is no size. */
const char *tw_random_condition(TwArena *arena, GRand *random, const TwDraft *draft);
