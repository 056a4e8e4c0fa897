/* Private to the matcher: the constants for an intrinsic's scalars at which it does less than its
 * description says, or the same in another spelling. */
#pragma once

#include "core/intrinsics/search.h"

/* Another way to pair a pattern with an expression of the region. */
typedef struct {
  const TwExpr *setting; /* NULL, or a part of the pattern that must come to `value` */
  const TwExpr *value;
  const TwExpr *pattern; /* NULL, or what is then left to pair with `actual` */
  const TwExpr *actual;
} TwReading;
typedef TW_LIST(TwReading) TwReadings;

TwReadings tw_search_list_readings(TwSearch *search, const TwExpr *pattern, const TwExpr *actual);
/* Binds the scalars that are left so that each of the match's settings has its value, if it can. */
bool tw_search_solve_settings(TwSearch *search, TwMatch *match);
