/* The scratch through which an output goes to the input that it is stored in, where the loops would
 * otherwise overwrite what they still read. It is a `cache_read` of that input at the root, which
 * no step has made, and which steps can name like any other. */
#pragma once

#include "core/lowering/plan.h"

/* Gives a plan of no steps the copies that it needs. */
void tw_plan_add_old_copies(TwPlan *plan);
/* The plan without those that its steps have made needless, and have not changed. */
const TwPlan *tw_plan_drop_old_copies(const TwPlan *plan);
