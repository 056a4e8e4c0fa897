/* Where the parts of the pairs in a buffer are kept, for pairs.c. */
#pragma once

#include "core/ir/stmt.h"

/* What the pairs of one argmax or argmin are like, in all its partial stages and caches. */
typedef struct {
  TwOp reducer;
  TwType type;     /* of the values */
  bool needs_flag; /* to tell a pair that is no term from one with the worst value */
} TwPairKind;

typedef struct {
  const TwTensor *buffer; /* as the nest has it, which keeps the positions */
  const TwPairKind *kind;
  const TwTensor *values;
  const TwTensor *flags; /* or NULL */
  const TwStmt *scope;   /* of those two: the statement that they are allocated around */
  TwExprs origins;       /* for each dimension, the index of the buffer at which those two start */
} TwPairBuffer;
typedef TW_LIST(TwPairBuffer) TwPairBuffers;

/* One for each buffer of the nest that holds pairs. */
TwPairBuffers tw_plan_pair_buffers(TwArena *arena, const TwFunc *nest);
