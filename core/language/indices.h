/* Users see one type, i64, where the IR has two. An expression stays a TW_INDEX, on which loops
 * can be reasoned about, while it is quasi-affine in the sizes and axes and cannot overflow. */
#pragma once

#include "core/ir/expr.h"

/* No run gets through a loop this long, so it bounds every size. */
#define TW_SIZE_MAGNITUDE 0x1p38

typedef struct {
  const TwExpr *expr; /* NULL after an error */
  bool is_affine;     /* an index, or a condition on indices alone */
  double magnitude;   /* for an index: a bound on its absolute value */
} TwPart;

TwPart tw_part_constant(TwArena *arena, TwType type, TwValue value);
/* `b` is ignored by a unary operation. */
TwPart tw_part_apply(TwArena *arena, TwOp op, TwPart a, TwPart b);
TwPart tw_part_select(TwArena *arena, TwPart test, TwPart yes, TwPart no);
TwPart tw_part_cast(TwArena *arena, TwType type, TwPart operand);
/* As a value that can be stored: never a TW_INDEX. */
const TwExpr *tw_part_to_value(TwArena *arena, TwPart operand);
const TwExpr *tw_part_to_index(TwArena *arena, TwPart operand);
/* An index as an extent, which is never below 0. */
const TwExpr *tw_part_to_extent(TwArena *arena, TwPart operand);
