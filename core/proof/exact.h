/* Restates integers, which may wrap and may come from data, as indices, which do neither. */
#pragma once

#include "core/ir/kernel.h"

/* A value, with -below <= value <= above. Those are sums and products of sizes, or NULL. */
typedef struct {
  const TwExpr *index;
  const TwExpr *below, *above;
  bool may_wrap; /* the integer equals `index` only modulo 2^64 */
} TwExactValue;

typedef struct {
  const TwExpr *integer; /* NULL if nothing else may share it */
  TwExactValue value;
} TwStandIn;

/* Set the first three fields, and read the next two at the end. */
typedef struct {
  TwArena *arena;
  const TwKernel *kernel;
  TwAxes axes;
  TwExprs products; /* the results hold only where these stay within their limit (products.h) */
  TwExprs facts;    /* of the variables that stand for data */
  TW_LIST(TwStandIn) stand_ins;
  const TwExpr *path; /* under which the current part is evaluated, or NULL */
  int depth;          /* of the stages whose definitions are open */
  bool is_assuming;
  bool limits_each_operation;
} TwExactness;

/* An index that is equal to `integer` modulo 2^64, and so equal if it is inside some tensor. */
const TwExpr *tw_exact_index(TwExactness *exactness, const TwExpr *integer);
const TwExpr *tw_exact_condition(TwExactness *exactness, const TwExpr *condition);

/* An integer or a condition that has no data in it, with indices in the place of its i64s; or NULL.
 * Adds to `*products` those that keep each of its operations from overflowing. */
const TwExpr *tw_restate_exactly(TwArena *arena, const TwKernel *kernel, TwAxes axes,
                                 const TwExpr *expr, TwExprs *products);
/* Adds it, unless one that is there is as large, and drops those that are no larger. */
void tw_products_add(TwArena *arena, TwExprs *products, const TwExpr *product);
