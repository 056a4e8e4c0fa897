/* What a step does to a plan. */
#pragma once

#include "core/language/step-text.h"
#include "core/lowering/plan.h"

/* Refuses only what cannot be stated in a plan; whether the result is legal is for lowering to say.
 * The step has its `program` and `number`, and lives as long as the plan. */
bool tw_plan_apply(TwPlan *plan, const TwStep *step, GError **error);
