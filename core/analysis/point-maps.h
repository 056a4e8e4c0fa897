/* Conditions as isl maps, for questions that compose and subtract relations. */
#pragma once

#include "core/analysis/facts.h"

#include <isl/map.h>

/* { from -> to : condition }, where the facts hold. Its parameters are the variables that the facts
 * know, and those of `constants`. What is not affine is relaxed, and any other variable may have
 * any value; `*is_exact` is cleared if that happens. NULL if the budget is spent.
 *
 * Each call renews the budget, which is then also for what is done with the map. All maps must be
 * freed before the facts are. */
isl_map *tw_facts_relate(TwFacts *facts, const TwExpr *condition, TwVars from, TwVars to,
                         TwVars constants, bool *is_exact);
