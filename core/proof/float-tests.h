/* What the tests around a read say of floats, as cases of plain comparisons. */
#pragma once

#include "core/proof/loads.h"

/* small <= large, or small < large. */
typedef struct {
  const TwExpr *small, *large;
  bool is_strict;
  bool admits_nan; /* it is a test that failed, as every test of a NaN does */
} TwFloatOrder;
typedef TW_LIST(TwFloatOrder) TwFloatOrders;

/* All orders of at least one case hold. */
typedef TW_LIST(TwFloatOrders) TwFloatCases;

/* Those of `cases` in which `test` has the value `truth`. It may leave out what makes too many. */
TwFloatCases tw_float_cases_assume(TwArena *arena, TwFloatCases cases, const TwExpr *test,
                                   bool truth);
