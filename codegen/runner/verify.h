/* Tests the C of intrinsics against their own descriptions. */
#pragma once

#include "codegen/runner/options.h"

typedef TW_LIST(const TwIntrinsic *) TwIntrinsicList;

typedef struct {
  const TwIntrinsic *intrinsic;
  const TwImpl *impl;  /* the one that the target picks; NULL if there is none, and nothing ran */
  int cases;           /* calls that were compared */
  const char *failure; /* NULL, or a sentence that names the intrinsic, its text and the element */
} TwVerdict;
typedef TW_LIST(TwVerdict) TwVerdicts;

/* Compiles once, and runs the `body`, `update` and `init` of each over its lengths, strides and
 * values; what lies between the elements of a view must stay as it was. Gives a verdict for each,
 * in `arena`. tw_run_options_get_venue tells where they ran. */
bool tw_verify_intrinsics(TwArena *arena, TwIntrinsicList intrinsics, const TwRunOptions *options,
                          GCancellable *cancellable, TwVerdicts *verdicts, GError **error);

/* The same in two parts, so that another thread can compile. The arguments must outlive it. */
typedef struct TwVerification TwVerification;
TwVerification *tw_verification_new(TwIntrinsicList intrinsics, const TwRunOptions *options,
                                    GCancellable *cancellable, GError **error);
void tw_verification_free(TwVerification *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwVerification, tw_verification_free)

/* An effort of 1 is the whole test, and less makes fewer calls. */
bool tw_verification_run(TwArena *arena, const TwVerification *self, double own_effort,
                         double library_effort, TwVerdicts *verdicts, GError **error);
