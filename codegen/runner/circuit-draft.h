/* A circuit that is being built, and the kernel that its calls' descriptions add up to. A draft is
 * a value, so going back is going on from a copy. */
#pragma once

#include "codegen/runner/circuit.h"

typedef struct {
  TwArena *arena;
  TwCircuit circuit;
  TwKernel kernel;
  TwStrings names; /* that are taken */
} TwCircuitDraft;

/* What one call leaves in a buffer. An `update` leaves another value in the same buffer. */
typedef struct {
  const TwTensor *value; /* of the kernel */
  const TwTensor *buffer;
} TwWire;

/* A description, with the circuit's variables and tensors for its own. */
typedef struct {
  TwCircuitCall call;
  bool is_subject;
  bool has_inputs;
  TwWire *wires; /* for each demand; those that are not yet made are empty */
} TwCircuitNode;

/* Starts a call whose operand number `anchor`, unless that is -1, is `wire`. False if their types
 * or shapes cannot agree. */
bool tw_draft_start_node(TwCircuitDraft *draft, TwCircuitNode *node, int anchor, TwWire wire);
/* Makes the tensor of an operand: on the device, or as an input or the output of the kernel. */
TwWire tw_draft_add_wire(TwCircuitDraft *draft, TwCircuitNode *node, int operand);
/* Another value in the same buffer. */
TwWire tw_draft_add_earlier(TwCircuitDraft *draft, TwWire wire);
/* Appends the call and its stage. False if it assumes something of data that the circuit computes.
 * `earlier` is what an `update` finds in its output on the device. */
bool tw_draft_finish_node(TwCircuitDraft *draft, TwCircuitNode *node, const TwTensor *earlier);

/* The stage that one text of an intrinsic computes, where its description has `whole`. */
const TwStage *tw_describe_text(TwArena *arena, const TwStage *whole, TwCallMode mode,
                                const TwTensor *earlier);
/* An input like `output`, for what that held before the call. */
const TwTensor *tw_describe_earlier(TwArena *arena, const TwTensor *output);
