/* A kernel bound to sizes and inputs, in the form that the interpreter runs. */
#pragma once

#include "core/interpreter/array.h"
#include "core/interpreter/memo.h"

typedef struct TwBoundTensor TwBoundTensor;

/* An expression with its names resolved. */
typedef struct TwBoundExpr {
  TwOp op;
  TwType type;
  bool is_plain; /* an integer or bool that depends on no load and no float */
  int count;
  struct TwBoundExpr *args;
  const int64_t *axis;
  TwValue value;
  TwBoundTensor *source;
  const TwLocation *where;
  /* A load by a member of a recurrence, from a member of the same: */
  const TwBoundTensor *reader;
  int common_axes;
} TwBoundExpr;

/* A TwBinKey. The elements that differ only in the axes of a stage's keys are its bins. */
typedef struct {
  int axis;
  TwBoundExpr index;
  int64_t stride; /* among the bins */
} TwBoundKey;

/* A tensor at these sizes. */
struct TwBoundTensor {
  const TwTensor *tensor;
  int64_t count;
  int64_t shape[TW_MAX_RANK];
  const void *data; /* inputs, constants, and members of a recurrence that are trusted */
  const TwStage *stage;
  int order; /* of the stage in its kernel */
  int64_t position[TW_MAX_RANK];
  int64_t reduction_shape[TW_MAX_RANK];
  int64_t reduction_position[TW_MAX_RANK];
  const TwBoundExpr *lows[TW_MAX_RANK]; /* of the reduction axes, where they have them */
  const TwBoundExpr *highs[TW_MAX_RANK];
  double points; /* for a typical element */
  TwBoundExpr value;
  TW_LIST(TwBoundKey) keys; /* none unless it pays to compute all bins in one sweep */
  int64_t bins;
  int nodes;
  int levels;
  bool is_read;
  TwMemo memo;
};

typedef struct {
  GHashTable *tensors; /* by their TwTensor */
  TW_LIST(TwBoundTensor *) stages;
} TwBoundKernel;

/* Whether the element at `indices` is computed before the one that the load's reader is at. */
bool tw_is_computed_for(const TwBoundExpr *load, const int64_t *indices);

/* The arguments are those of tw_interpreter_new. Fails if a tensor is too large. */
bool tw_bind_kernel(TwArena *arena, const TwKernel *kernel, TwBindings sizes,
                    const void *const *inputs, TwBoundKernel *bound, GError **error);
