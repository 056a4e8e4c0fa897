/* Computes vectors of integers in lanes no wider than their values need. */
#pragma once

#include "core/passes/backend/value-ranges.h"

/* The bytes of the widest lane in it. */
int tw_find_widest_lane(const TwExpr *expr);

/* The same vector, with lanes of at most `lane_bytes` wherever that is exact. */
const TwExpr *tw_narrow_lanes(TwValueRanges *ranges, const TwExpr *expr, int lane_bytes);

/* The values of an integer vector as `type`. NULL unless they fit it, and need no wider lane. */
const TwExpr *tw_narrow_to(TwValueRanges *ranges, const TwExpr *expr, TwType type);
