/* From a plan to its loop nest. These build in `arena`, which then keeps the plan's. */
#pragma once

#include "core/lowering/dependence.h"
#include "core/lowering/sites.h"

/* Refuses a plan that is not legal. The fixes of a refusal are not tried: each may need the refused
 * step after it, or may not apply at all. */
const TwFunc *tw_lower(TwArena *arena, const TwPlan *plan, GError **error);
/* Just the first phase; NULL if it refuses the plan. */
const TwStagePlacement *tw_lower_placement(TwArena *arena, const TwPlan *plan);
/* Those of its recurrences. */
TwDependences tw_lower_dependences(TwArena *arena, const TwPlan *plan);
/* The result of each phase before the statements, up to any refusal. */
char *tw_lower_to_text(const TwPlan *plan);

/* For `cache`, a cache_read in the plan: the loops by which a pack in its stead would be laid out.
 */
bool tw_lower_layout(const TwPlan *plan, const TwPlanStage *cache, TwVars *layout, GError **error);
