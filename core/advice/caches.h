/* The last part of a repair: copies of operands whose stride, memory or alignment is wrong. */
#pragma once

#include "core/advice/proposal.h"

/* Adds caches and packs until the region at `loop` has no such flaw. With `hoists`, an input is
 * copied outside the loops that do not move it; otherwise just outside the region. */
bool tw_proposal_add_caches(TwProposal *proposal, const char *stage, const char *loop,
                            const TwRegion *region, bool hoists);
