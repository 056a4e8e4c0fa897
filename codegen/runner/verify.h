/* Tests the C of intrinsics against their own descriptions. */
#pragma once

#include "codegen/runner/options.h"

typedef TW_LIST(const TwIntrinsic *) TwIntrinsicList;

typedef struct {
  TwIntrinsicList intrinsics;
  /* For those that use device memory; both may be absent. The functions' calls show where their
   * operands are, and the program has others through which to test them. */
  TW_LIST(const TwFunc *) callers;
  const TwProgram *program;
} TwVerifyRequest;

typedef struct {
  const TwIntrinsic *intrinsic;
  const TwImpl *impl;  /* the one that the target picks; NULL if there is none, and nothing ran */
  int cases;           /* calls that were compared */
  const char *failure; /* NULL, or sentences that name the suspects, their texts and the element */
  TwStrings suspects; /* of which one is wrong. With no `failure`, they kept it from being tested */
  TwStrings helpers;  /* the others through which it reached device memory */
  const char *caveat; /* NULL, or a sentence on a stride that it ignores on the device */
  bool needs_kernel;  /* none does that for some text, which only a kernel can then test */
} TwVerdict;
typedef TW_LIST(TwVerdict) TwVerdicts;

/* Compiles once, and runs the `body`, `update` and `init` of each over its lengths, strides and
 * values; what lies between the elements of a view must stay as it was. Gives a verdict for each,
 * in `arena`. tw_run_options_get_venue tells where they ran. */
bool tw_verify_intrinsics(TwArena *arena, TwVerifyRequest request, const TwRunOptions *options,
                          GCancellable *cancellable, TwVerdicts *verdicts, GError **error);

/* The same in two parts, so that another thread can compile. The arguments must outlive it. */
typedef struct TwVerification TwVerification;
TwVerification *tw_verification_new(TwVerifyRequest request, const TwRunOptions *options,
                                    GCancellable *cancellable, GError **error);
void tw_verification_free(TwVerification *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwVerification, tw_verification_free)

/* An effort of 1 is the whole test, and less makes fewer calls. */
bool tw_verification_run(TwArena *arena, const TwVerification *self, double own_effort,
                         double library_effort, TwVerdicts *verdicts, GError **error);
