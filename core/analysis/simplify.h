/* Rewrites to simpler forms that mean the same wherever the facts hold. */
#pragma once

#include "core/analysis/facts.h"

/* Folds constants, collects like terms of indices, and decides what it can of their minimums,
 * maximums, divisions and comparisons. Floats are only folded. */
const TwExpr *tw_simplify(TwFacts *facts, const TwExpr *expr);

/* The same for comparisons joined by AND, of which those with products of variables, which are slow
 * to decide and seldom decided, have only their operands simplified. */
const TwExpr *tw_simplify_bounds(TwFacts *facts, const TwExpr *condition);

/* Also removes decided branches and empty loops, and dissolves loops of one iteration. */
const TwStmt *tw_simplify_stmt(TwFacts *facts, const TwStmt *stmt);

/* The same for what is inside `stmt`, which itself stays. */
const TwStmt *tw_simplify_children(TwFacts *facts, const TwStmt *stmt);
/* The end of a loop from `begin`, where all values up to `begin` mean the same: an empty loop. */
const TwExpr *tw_simplify_end(TwFacts *facts, const TwExpr *begin, const TwExpr *end);
