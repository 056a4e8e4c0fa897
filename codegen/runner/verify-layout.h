/* Where the elements of an intrinsic's tensor lie in a buffer of other data. */
#pragma once

#include "core/interpreter/array.h"

typedef enum {
  TW_LAYOUT_DENSE,
  TW_LAYOUT_GAPS, /* at any offset, with unequal strides, in any order that the demand allows */
  TW_LAYOUT_FAR,  /* also with an outermost stride that 16 bits do not hold */
  TW_LAYOUT_ANY,  /* with wider gaps; and in an input, backwards, overlapping, or with stride 0 */
} TwLayoutStyle;

typedef struct {
  const TwArray *dense;
  int64_t offset;
  int64_t strides[TW_MAX_RANK];
  TwArray *buffer;
} TwOperandLayout;

/* Copies `dense` into a new buffer in `arena`. Elements that share a place are made equal. */
bool tw_lay_out(TwOperandLayout *layout, TwArena *arena, const TwArray *dense, TwDemand demand,
                TwLayoutStyle style, GRand *random, GError **error);
/* Moves the elements to `output`. Tells whether the rest of the buffer is as it was `before`. */
bool tw_layout_take_output(const TwOperandLayout *layout, const void *before,
                           const TwArray *output);
