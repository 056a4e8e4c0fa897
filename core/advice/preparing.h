/* Steps that come before a mapping, where a stage does not suit an intrinsic as it stands. */
#pragma once

#include "core/advice/proposal.h"

/* For a stage with no tile that has all the intrinsic's axes. Gives it one with more than it had,
 * or leaves the proposal alone. */
bool tw_prepare_stage(TwProposal *proposal, const char *name, const TwRegion *region);
/* The first few loads in the term of a reduction, as the nest has it. */
TwExprs tw_list_term_reads(const TwProposal *proposal, const char *stage);
/* Adds the `extract` of the one at `position`, unless it is refused. */
bool tw_extract_read(TwProposal *proposal, const char *stage, int position);
/* For a cache or a pack: gives its own buffer the memory and the layout that the intrinsic needs.
 * If its source must be copied first, it gets a loop in which that copy can be placed. */
void tw_prepare_copy(TwProposal *proposal, const char *name, const TwRegion *region);
