/* Steps that give an intrinsic a tile in a stage that has none for it. */
#pragma once

#include "core/advice/proposal.h"

/* Adds what may help, whether or not it does. */
void tw_prepare_stage(TwProposal *proposal, const char *name, const TwRegion *region);
