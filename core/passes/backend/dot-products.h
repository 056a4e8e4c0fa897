/* Sums of products of narrow integers, by the instructions that widen, multiply and add at once. */
#pragma once

#include "core/passes/backend/value-ranges.h"
#include "core/target/target.h"

/* For a vector of integers that is a sum, a difference or a product: the same by such instructions,
 * or NULL if none serves. */
const TwExpr *tw_select_dot_products(TwValueRanges *ranges, const TwTarget *target,
                                     const TwExpr *expr);

/* `start` plus the terms, whose loads are interleaved in memory, by one such instruction; or NULL.
 * Only the total of the lanes is kept, since it may move a term to another lane. */
const TwExpr *tw_add_to_any_lanes(TwValueRanges *ranges, const TwTarget *target,
                                  const TwExpr *start, TwExprs terms);
