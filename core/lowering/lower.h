/* From a plan to its loop nest. */
#pragma once

#include "core/lowering/plan.h"

typedef struct {
  const TwFunc *nest;
  /* For each stage of the plan, the names of the caches that it reads from. */
  const TwStrings *caches_read;
} TwLowered;

/* Builds in `arena`, which then keeps the plan's. Refuses a plan that is not legal. The fixes of a
 * refusal are not tried: each may need the refused step after it, or may not apply at all. */
bool tw_lower(TwArena *arena, const TwPlan *plan, TwLowered *lowered, GError **error);

/* For `cache`, a cache_read in the plan: the loops by which a pack in its stead would be laid out.
 */
bool tw_lower_layout(const TwPlan *plan, const TwPlanStage *cache, TwVars *layout, GError **error);
