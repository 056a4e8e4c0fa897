/* Casts from and to half floats, in terms of what C has and of a few helpers.
 *
 * All go by way of f32, which holds any half float. What f32 may not hold is first rounded to odd:
 * its excess bits are gathered into one, which still tells a tie from what lies beside it. So the
 * f64 2049.0000001 goes to 2049.5 and then up to 2050, where its nearest f32 is the tie 2049, which
 * would go down to 2048. */
#pragma once

#include "core/ir/expr.h"

/* An expression that equals a scalar or vector cast. NULL if neither of its types is a half. */
const TwExpr *tw_restate_half_cast(TwArena *arena, const TwExpr *cast);
