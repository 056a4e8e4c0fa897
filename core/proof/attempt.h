/* One attempt at the proof: for all sizes, or at fixed ones. */
#pragma once

#include "core/proof/proof.h"

#include <isl/ctx.h>

/* For each statement, read, reduction or pair of accesses. */
enum { TW_OPERATIONS_PER_CHECK = 1000000 };

typedef enum { TW_ATTEMPT_PROVED, TW_ATTEMPT_UNDECIDED, TW_ATTEMPT_REFUTED } TwAttemptOutcome;

typedef struct {
  TwAttemptOutcome outcome;
  const char *reason; /* why it is undecided: a sentence */
  TwCounterexample counterexample;
} TwAttempt;

/* `fixed` binds all of the kernel's sizes, or none. The result lives in `arena`. */
TwAttempt tw_attempt_proof(TwArena *arena, const TwFunc *func, TwBindings fixed,
                           GCancellable *cancellable);
/* Whether a slice (slices.c) is proved for all sizes. Of buffers, it checks only those of `focus`.
 */
bool tw_attempt_slice(const TwFunc *slice, const TwTensor *focus, GCancellable *cancellable);
bool tw_sizes_meet_assumptions(const TwFunc *func, TwBindings sizes);
/* Returns the handler to disconnect. `cancellable` may be NULL. */
gulong tw_abort_on_cancel(isl_ctx *ctx, GCancellable *cancellable);
/* `text`, which may be empty, with one more loop of an iteration: "C.io = 1, C.ii = 3". */
const char *tw_append_iteration(TwArena *arena, const char *text, TwOrigin loop, TwBinding value);
