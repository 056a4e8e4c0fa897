/* Small questions about the vector loads and stores of a flat function. */
#pragma once

#include "core/ir/stmt.h"

enum {
  TW_MOST_LANES = 64,
  TW_LARGEST_SHUFFLED_STRIDE = 4, /* of a load that has no siblings */
};

/* Whether the offsets of an access are consecutive. */
bool tw_is_dense(const TwExpr *offsets);
/* The offsets of `lanes` consecutive elements, from `distance` after `base`. */
TwExprs tw_dense_offsets(TwArena *arena, const TwExpr *base, int64_t distance, int lanes);
/* A ramp without the constant of its first lane, which is all that tells siblings apart. */
const TwExpr *tw_strip_displacement(TwArena *arena, const TwExpr *ramp, int64_t *displacement);
/* The largest power of two that is no more than `count` or `most`. */
int tw_fit_lanes(int64_t count, int most);
/* Whether it runs what is inside it exactly once, and binds nothing that a ramp could use. */
bool tw_stmt_is_straight(const TwStmt *stmt);
