/* Steps that come before a mapping, where a stage does not suit an intrinsic as it stands. */
#pragma once

#include "core/advice/proposal.h"

/* For a stage with no tile for the intrinsic. Adds what may help, whether or not it does. */
void tw_prepare_stage(TwProposal *proposal, const char *name, const TwRegion *region);
/* For a cache or a pack: gives its own buffer the memory and the layout that the intrinsic needs.
 * If its source must be copied first, it gets a loop in which that copy can be placed. */
void tw_prepare_copy(TwProposal *proposal, const char *name, const TwRegion *region);
