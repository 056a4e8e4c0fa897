/* Where an element lies in memory. */
#pragma once

#include "core/ir/expr.h"

/* In elements, from the first. The dimensions after those that have `strides` are dense, as in
 * i0 * s0 + i1 * n2 + i2. The indices may be vectors, and constant extents are multiplied out. */
const TwExpr *tw_find_offset(TwArena *arena, TwVars strides, TwExprs extents, TwExprs indices);
