/* From conditions to the end of a loop: of `i < 8` and `8 * o + i < n`, both are upper bounds on i,
 * so its loop ends at min(8, n - 8 * o). A condition such as `i % 3 == 0` stays a guard. */
#pragma once

#include "core/analysis/facts.h"

/* Sets the end of `loop` from `conditions`, and its bound if it has one. Returns the conditions
 * that must be tested inside it, or NULL. */
const TwExpr *tw_fit_loop(TwFacts *facts, TwFor *loop, TwExprs conditions);
/* Raises the begin of `loop` by the conditions that are lower bounds, and returns the others. */
TwExprs tw_take_begins(TwFacts *facts, TwFor *loop, TwExprs conditions);
/* Likewise lowers its end, which may be NULL. */
TwExprs tw_take_ends(TwFacts *facts, TwFor *loop, TwExprs conditions);
/* Sets the loop's constant bound, which is 0 if it never runs. False if it has none. Unless it
 * `looks_hard`, it sees only a constant in the loop's end. */
bool tw_find_loop_bound(TwFacts *facts, TwFor *loop, bool looks_hard);
/* All of them, simplified; NULL if that is true. */
const TwExpr *tw_join_conditions(TwFacts *facts, TwExprs conditions);
const TwExpr *tw_join_conditions_inside(TwFacts *facts, const TwFor *loop, TwExprs conditions);
