/* The loops of a reduction whose conditions leave out terms. */
#pragma once

#include "core/lowering/lowering.h"

/* The node's own conditions in terms of its loops, and what they imply of the loops further out.
 * `ends` are the conditions that its axes put on the loops. Those with data go to `data_tests`. */
TwExprs tw_list_term_tests(TwLowering *lowering, const TwStageNode *node, TwExprs coordinates,
                           TwExprs ends, TwExprs *data_tests);
/* Tells the user if a bound crosses every tile that the loop at the site would hand to a call. */
void tw_note_cut_calls(TwLowering *lowering, const TwSite *site);
/* The innermost of its loops that holds a follower, or -1. */
int tw_find_follower_level(const TwStageNode *node);
