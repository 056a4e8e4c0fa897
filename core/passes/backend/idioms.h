/* Integer arithmetic that is written in a wide type, but that one instruction does in a narrow one:
 * saturation, averages, distances, and the high halves of products. */
#pragma once

#include "core/passes/backend/value-ranges.h"

/* Another expression of the same type, whose low `used_bytes` are those of the vector `expr`; or
 * NULL. Its operands are only cast, and still have to be narrowed. `lane_bytes` is the width in
 * which the caller would like to compute. */
const TwExpr *tw_find_idiom(TwValueRanges *ranges, const TwExpr *expr, int used_bytes,
                            int lane_bytes);
