/* What is left of an intrinsic's description once a call has given it constants. */
#pragma once

#include "core/ir/expr.h"

/* An expression of the same value, in which operations on constants are carried out, those that
 * change nothing are gone, and constant terms and limits of integers have one spelling. Indices and
 * loads stay as they are. */
const TwExpr *tw_apply_constants(TwArena *arena, const TwExpr *expr);
