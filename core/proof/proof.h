/* Proves that a loop nest computes its kernel. It shares no reasoning with the scheduler. */
#pragma once

#include "core/ir/stmt.h"

#include <gio/gio.h>

typedef enum {
  TW_PROOF_ALL_SIZES,  /* for all sizes that the assumptions allow */
  TW_PROOF_SOME_SIZES, /* only at `sizes` */
  TW_PROOF_UNDECIDED,  /* no proof at any size, and no counterexample */
  TW_PROOF_REFUTED,    /* see `counterexample` */
} TwProofOutcome;

typedef struct {
  const char *fault;     /* a sentence: "The read of A is out of bounds." */
  TwOrigin origin;       /* the statement at fault; its stage may be NULL */
  TwBindings sizes;      /* the smallest that show it, one for each size of the kernel */
  const char *iteration; /* "C.io = 1, C.ii = 3", or "" outside all loops */
  const char *element;   /* "A[4, 0]", or "" if none is concerned */
} TwCounterexample;

typedef struct {
  TwArena *arena; /* holds it, and keeps the function */
  TwProofOutcome outcome;
  const char *summary; /* all of the below in a sentence or two, for users */
  /* Why it is not proved for all sizes, and each set of sizes that was proved. */
  const char *reason;
  TW_LIST(TwBindings) sizes;
  TwCounterexample counterexample;
  TwStrings targets; /* those whose waits and setups were part of it */
} TwProof;

/* A nest as it is to run: with the offsets of its buffers, and its waits and setups. */
typedef struct {
  const char *target;  /* NULL if it has no waits or setups, and so is the same for all */
  const TwFunc *func;  /* NULL if it cannot run there */
  const char *refusal; /* why not: a sentence */
} TwDeviceFunc;
typedef TW_LIST(TwDeviceFunc) TwDeviceFuncs;

/* `func` is from tw_schedule_get_nest. `sizes` are tried if the proof cannot cover all sizes; those
 * that it lacks, or all if it is empty, are the kernel's samples. Any thread may call this.
 * Returns NULL only if it is cancelled (G_IO_ERROR_CANCELLED). */
TwProof *tw_prove(const TwFunc *func, TwBindings sizes, GCancellable *cancellable, GError **error);
/* Also shows that each of `devices` does what the nest does (device.c). */
TwProof *tw_prove_with_devices(const TwFunc *func, TwDeviceFuncs devices, TwBindings sizes,
                               GCancellable *cancellable, GError **error);

void tw_proof_free(TwProof *proof);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwProof, tw_proof_free)

/* "M = 3, N = 0" */
char *tw_proof_format_sizes(TwBindings sizes);
