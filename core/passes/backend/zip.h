/* Puts the lanes of several vectors side by side: a0 b0 a1 b1 … */
#pragma once

#include "core/ir/expr.h"

/* Of 2, 4 or 8 vectors of one type, where that takes no shuffle: each lane is the same, or the
 * loads in them together read consecutive elements. Otherwise NULL. */
const TwExpr *tw_zip_freely(TwArena *arena, TwExprs vectors);
/* Of any two vectors of integers. */
const TwExpr *tw_zip(TwArena *arena, const TwExpr *a, const TwExpr *b);

/* Whether each vector that it loads is of consecutive elements in a row. */
bool tw_loads_are_dense(const TwExpr *expr);
/* The same bits, as lanes of another type. */
const TwExpr *tw_reinterpret(TwArena *arena, TwType type, const TwExpr *vector);
