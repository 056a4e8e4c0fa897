/* One spelling for index expressions that differ only in the order and grouping of their terms. */
#pragma once

#include "core/ir/expr.h"

const TwExpr *tw_canonical(TwArena *arena, const TwExpr *expr);
bool tw_same_canonical(TwArena *arena, const TwExpr *a, const TwExpr *b);
/* Whether two indices are one polynomial, as (a + b) * n and a * n + b * n are. */
bool tw_same_multiplied_out(TwArena *arena, const TwExpr *a, const TwExpr *b);
/* The index whose product with `divisor` is `expr`, if their terms show one; else NULL. */
const TwExpr *tw_divide_exactly(TwArena *arena, const TwExpr *expr, const TwExpr *divisor);
/* The operands of nested uses of `op`, appended to `list`. */
TwExprs tw_chain_operands(TwArena *arena, TwExprs list, const TwExpr *expr, TwOp op);
