/* Takes back earlier steps that are in the way of a mapping. Each does as much as is accepted. */
#pragma once

#include "core/advice/proposal.h"

/* Nothing can be placed in a loop that becomes part of a call. Copies there go, and other stages
 * move out to where the stage `name` is. */
void tw_clear_loops(TwProposal *proposal, const char *name, TwStrings loops);
/* The copies among `stages` go, and the others return to the root, but for those that are calls. */
void tw_clear_stages(TwProposal *proposal, TwStrings stages);
