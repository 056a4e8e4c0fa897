/* Random kernels that read within bounds. */
#pragma once

#include "tests/property/draft.h"

/* It has no steps. */
TwDraft tw_random_kernel(TwArena *arena, GRand *random, const char *name);
/* The same, with one or two recurrences among its stages. */
TwDraft tw_random_recurring_kernel(TwArena *arena, GRand *random, const char *name);
/* With a reduction to scatter, or an argmax. It may have first steps for it. */
TwDraft tw_random_choosing_kernel(TwArena *arena, GRand *random, const char *name);
/* For the `when` of a schedule; NULL if the parameter that was drawn is no size. */
const char *tw_random_condition(TwArena *arena, GRand *random, const TwDraft *draft);
