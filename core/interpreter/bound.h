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
} TwBoundExpr;

/* A tensor at these sizes. No stage reads itself, so one position for each is enough. */
struct TwBoundTensor {
  const TwTensor *tensor;
  int64_t count;
  int64_t shape[TW_MAX_RANK];
  const void *data; /* inputs and constants */
  const TwStage *stage;
  int64_t position[TW_MAX_RANK];
  int64_t reduction_shape[TW_MAX_RANK];
  int64_t reduction_position[TW_MAX_RANK];
  double points; /* for each element */
  TwBoundExpr value;
  int nodes;
  int levels;
  bool is_read;
  TwMemo memo;
};

typedef struct {
  GHashTable *tensors; /* by their TwTensor */
  TW_LIST(TwBoundTensor *) stages;
} TwBoundKernel;

/* The arguments are those of tw_interpreter_new. Fails if a tensor is too large. */
bool tw_bind_kernel(TwArena *arena, const TwKernel *kernel, TwBindings sizes,
                    const void *const *inputs, TwBoundKernel *bound, GError **error);
