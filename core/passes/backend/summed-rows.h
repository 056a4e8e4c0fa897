/* Buffers of partial sums, in which it does not matter which element of a row takes a term. */
#pragma once

#include "core/ir/stmt.h"

/* Whether `body` uses the rows of the scratch `buffer` only whole: to clear them, and to add up
 * their elements. Any of their elements may be added to. */
bool tw_rows_are_only_summed(TwArena *arena, const TwStmt *body, const TwTensor *buffer);

/* What a store combines its own element with by `op`; NULL if it is no such store. */
const TwExpr *tw_find_update_term(TwArena *arena, const TwStmt *store, TwOp op);
