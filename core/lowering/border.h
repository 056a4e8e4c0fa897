/* The border of a stage: the elements that `select(inside, VALUE, constant)` makes constant. */
#pragma once

#include "core/lowering/lowering.h"

/* Whether a stage that has a `fill` has its border taken out of the loops from `site` inwards. */
bool tw_site_cuts_border(const TwLowering *lowering, const TwSite *site);
/* Returns the calls that fill the border of `*loops`, and leaves those only the inside, which may
 * be nothing. NULL is a refusal. The facts are those just outside the loops. */
const TwStmt *tw_cut_border(TwLowering *lowering, const TwSite *site, const TwStmt **loops);
