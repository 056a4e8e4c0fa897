/* The recipe that moves a stage, and the stages that must move with it. */
#pragma once

#include "core/advice/proposal.h"

/* The position of the loop in its stage; -1 for the root, or if there is no such loop. */
int tw_place_find_level(const TwSchedule *schedule, TwPlace place);
/* Whether `place` is `outer` or lies inside it. */
bool tw_place_is_within(const TwSchedule *schedule, TwPlace place, TwPlace outer);

/* As tw_proposal_add, but a pack whose layout is in the way steps aside, and then comes back. */
bool tw_proposal_add_around_packs(TwProposal *proposal, const TwStep *step);

/* Computes the stages at `place`. Their readers go there first, unless they are inside it, and so
 * do any producers that they would leave behind in an inner loop. If it fails, it may leave some of
 * its steps in the proposal. */
bool tw_propose_placement(TwProposal *proposal, TwStrings stages, TwPlace place);
/* The stages that its steps take to `place`, last moved first. */
TwStrings tw_proposal_list_moved(const TwProposal *proposal, TwPlace place, TwStrings except);
