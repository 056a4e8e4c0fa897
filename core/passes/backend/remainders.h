#pragma once

#include "core/analysis/facts.h"

/* Computes in narrow integers the small remainders of indices that the stores of a vector loop
 * compare or convert, as in select(x % 2 == 0, …). As indices they would take 64 bits of each lane.
 * `body` is that of `loop`, which has `extent` iterations. */
const TwStmt *tw_narrow_remainders(TwFacts *facts, const TwFor *loop, int64_t extent,
                                   const TwStmt *body);
