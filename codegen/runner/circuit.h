/* The calls that test one text of an intrinsic. The processor can neither give it operands in
 * device memory nor read a result there, so other intrinsics do: loads before it, and stores after
 * it. */
#pragma once

#include "core/ir/stmt.h"

/* An intrinsic as it is used. */
typedef struct {
  const TwIntrinsic *intrinsic;
  const TwImpl *impl;
  const TwMemory *const *memories; /* for each demand: its device memory, or NULL */
} TwCircuitPart;
typedef TW_LIST(TwCircuitPart) TwCircuitParts;

typedef struct {
  TwCircuitPart part;
  TwCallMode mode;
  TwExprs sizes;
  TwExprs scalars;
  /* For each demand: an input or the output of the circuit, or a buffer on the device; NULL for the
   * inputs that an `init` does without. Leading dimensions that only the formal has are 1 long. */
  TwTensors tensors;
  TwExprs batch;       /* the extents of loops around the call, which lead each tensor's shape */
  bool is_overwritten; /* it only leaves values that the subject must replace */
} TwCircuitCall;

typedef struct {
  TW_LIST(TwCircuitCall) calls; /* in the order of running */
  TwCircuitCall subject;
  const TwKernel *kernel; /* what it should give. Its last input is the output as it was before */
  const TwKernel *description; /* the same, for choosing sizes and data */
  const TwStage *stage;        /* whose terms that data must tell apart */
} TwCircuit;

/* NULL if the impl has none for that mode. */
const char *tw_impl_get_text(const TwImpl *impl, TwCallMode mode);
bool tw_part_uses_device(const TwCircuitPart *part);

/* For a part that uses no device memory. */
TwCircuit tw_circuit_of_one(TwArena *arena, const TwCircuitPart *subject, TwCallMode mode);
/* False if `parts` offer no way to or from one of the subject's memories. */
bool tw_circuit_find(TwArena *arena, const TwCircuitPart *subject, TwCallMode mode,
                     TwCircuitParts parts, TwCircuit *circuit);
