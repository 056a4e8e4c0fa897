/* Where the elements of a view, or of an intrinsic's tensor, lie in a buffer of other data. */
#pragma once

#include "core/interpreter/array.h"

typedef enum {
  TW_LAYOUT_DENSE,
  TW_LAYOUT_GAPS, /* at any offset, with unequal strides, in any order that the demand allows */
  TW_LAYOUT_FAR,  /* also with an outermost stride that 16 bits do not hold */
  TW_LAYOUT_ANY,  /* with wider gaps; and in an input, backwards, overlapping, or with stride 0 */
  TW_LAYOUT_REVERSED, /* with gaps, and some dimensions backwards */
  TW_LAYOUT_CROP,     /* with gaps only along the outermost of several dimensions */
  /* With a guard page in each gap, if the gaps are few; otherwise as GAPS and as CROP. */
  TW_LAYOUT_FENCED,
  TW_LAYOUT_FENCED_CROP,
} TwLayoutStyle;

typedef struct {
  const TwArray *dense;
  int64_t offset;
  int64_t strides[TW_MAX_RANK];
  TwArray *buffer;
  int64_t row_bytes; /* these two as in TwBufferHead */
  int64_t row_period;
} TwOperandLayout;

/* Copies `dense` into a new buffer in `arena`. Elements that share a place are made equal. */
bool tw_lay_out(TwOperandLayout *layout, TwArena *arena, const TwArray *dense, TwDemand demand,
                TwLayoutStyle style, GRand *random, GError **error);
/* Moves the elements to `output`. Tells whether the rest of the buffer is as it was `before`. */
bool tw_layout_take_output(const TwOperandLayout *layout, const void *before,
                           const TwArray *output);
