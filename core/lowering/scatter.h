/* The loops of a reduction that `scatter` has taken away. */
#pragma once

#include "core/lowering/lowering.h"

bool tw_site_is_scattered(const TwSite *site);
/* What stands for the loop of such a site around `body`; NULL for a refusal. */
const TwStmt *tw_lower_scattered_loop(TwLowering *lowering, const TwSite *site, const TwStmt *body);
/* `loop`, that of `site`, inside the choices of elements that are the same in all its iterations.
 */
const TwStmt *tw_lift_scatters(TwLowering *lowering, const TwSite *site, const TwStmt *loop);
/* The levels of the node's spatial loops from `first` on, in the order that suits filling them. */
TwInts tw_order_spatial_loops(TwArena *arena, const TwStageNode *node, int first);
