/* Fixes sizes and scalars. */
#pragma once

#include "core/passes/pass.h"

extern const TwPass tw_specialize_pass;

/* Replaces the parameter `name` with the value that `text` spells, in the body, in shapes and in
 * assumptions, and drops it from the signature. Refuses a value that breaks an assumption. */
const TwFunc *tw_specialize(TwArena *arena, const TwFunc *func, const char *name, const char *text,
                            GError **error);

/* Puts the constant in the place of each size that an assumption such as `n == 64` leaves one
 * value. The signature and the assumptions stay. */
const TwFunc *tw_fold_assumed_sizes(TwArena *arena, const TwFunc *func);
