/* What the files of the interpreter share. */
#pragma once

#include "core/interpreter/bound.h"
#include "core/interpreter/interpreter.h"

typedef struct {
  TwBoundTensor *source;
  int64_t offset;
} TwBoundElement;

struct TwInterpreter {
  TwArena *arena;
  TwBoundKernel kernel;
  GCancellable *cancellable;
  int64_t work;
  int64_t next_poll;
  size_t remembered_bytes;
  size_t recurring_bytes; /* taken since unused pages were last dropped */
  size_t kept_bytes;      /* then */
  double recurrence_limit;
  bool skips_ranges;
  bool is_unfused;
  bool is_trusting;
  int levels;
  int doubts;        /* the branches around this point that the values themselves do not take */
  GArray *postponed; /* elements that were needed too deep in the stack */
  GArray *reads;     /* of inputs, while they are being listed */
  guint most_reads;
  bool is_stopped; /* by `error`, or for a postponed element */
  GError *error;
};
