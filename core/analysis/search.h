/* Searches for a point that meets the facts, so that a refusal can show a real example. */
#pragma once

#include "core/analysis/facts.h"

typedef enum {
  TW_SEARCH_NONE,      /* it is proved that there is no such point */
  TW_SEARCH_FOUND,     /* the point is real, and the smallest in the order of its variables */
  TW_SEARCH_UNDECIDED, /* an index is not affine, or the budget is spent */
} TwSearchOutcome;

/* A point at which `condition` holds. It binds the variables that matter: those of the facts,
 * outermost first, and then any others. */
TwSearchOutcome tw_facts_find_point(TwFacts *facts, const TwExpr *condition, TwBindings *point);
/* A point at which `wanted` holds, but `reached` does not for any values of `helpers`. */
TwSearchOutcome tw_facts_find_unreached(TwFacts *facts, const TwExpr *wanted, TwVars helpers,
                                        const TwExpr *reached, TwBindings *point);
