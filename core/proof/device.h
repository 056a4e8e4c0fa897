/* One attempt at the second proof: for all sizes, or at fixed ones. */
#pragma once

#include "core/proof/attempt.h"

/* As tw_attempt_proof, for a function that has its waits and setups. */
TwAttempt tw_attempt_device_proof(TwArena *arena, const TwFunc *func, TwBindings fixed,
                                  GCancellable *cancellable);
