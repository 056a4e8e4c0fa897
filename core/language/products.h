/* Where products and quotients of sizes become indices, on which loops can be reasoned about. In
 * values they stay i64s, which wrap. Each function adds to the products of the scope's kernel. */
#pragma once

#include "core/language/indices.h"
#include "core/language/scope.h"

/* An i64 of the sizes alone as an index; any other part as it is. */
TwPart tw_restate_extent(const TwKernelScope *scope, TwPart part);
/* An assumption or a bound, with indices for all that it computes from the sizes alone. */
const TwExpr *tw_restate_sizes(const TwKernelScope *scope, const TwExpr *expr);
/* The index of a load, if it multiplies axes only by sizes, as i * W + j does. */
const TwExpr *tw_restate_index(const TwKernelScope *scope, const TwExpr *index);
/* A comparison of such indices, if the kernel's products already keep it from overflowing. */
TwPart tw_restate_comparison(const TwKernelScope *scope, TwPart test);
