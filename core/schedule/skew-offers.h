#pragma once

#include "core/lowering/plan.h"

/* If `step` was refused for the order of a recurrence, offers the least skews of `plan`, which is
 * that before the step, after which the step or a wavefront may keep every dependence. */
void tw_offer_skews(const TwPlan *plan, const TwStep *step, GError **error);
