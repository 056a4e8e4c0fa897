/* Proves a deep cascade of sliding windows one tensor at a time. */
#pragma once

#include "core/proof/attempt.h"

/* True if the nest is such a cascade, and is proved for all sizes. False says nothing. */
bool tw_prove_in_slices(TwArena *arena, const TwFunc *func, GCancellable *cancellable);
