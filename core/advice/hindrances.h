/* Says what keeps a stage from being mapped well, where no further step can mend it. */
#pragma once

#include "core/advice/proposal.h"

/* A sentence on the earlier step that is in the way, or on how to restate the kernel; or NULL.
 * `mapped` is what tw_propose_mapping made of `start` with these arguments, or NULL if it failed.
 */
const char *tw_find_hindrance(const TwProposal *start, const TwProposal *mapped, TwPlace loop,
                              const TwRegion *region);
