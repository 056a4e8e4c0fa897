/* Ways forward from a memory that is too full. */
#pragma once

#include "core/lowering/plan.h"

/* If that is why `step`, which made `after` of `before`, was refused: offers for each of the
 * largest buffers the outermost place at which it leaves room. */
void tw_offer_room(const TwPlan *before, const TwPlan *after, const TwStep *step, GError **error);
