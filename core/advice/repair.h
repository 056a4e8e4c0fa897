/* Finds the splits, the reorder and the caches after which an intrinsic fits a stage. */
#pragma once

#include "core/advice/proposal.h"

/* Adds them to the trial, and then the tensorize; or leaves it alone. It prefers `loop` and those
 * inside it. At least `least_axes` of the intrinsic's axes get a loop. */
bool tw_proposal_repair(TwProposal *proposal, const char *stage, const char *loop,
                        const TwRegion *region, int least_axes);
