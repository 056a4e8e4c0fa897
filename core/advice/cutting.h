/* The splits and the reorder that make a tile's loops the innermost of their stage. */
#pragma once

#include "core/advice/proposal.h"
#include "core/advice/tiles.h"

/* Returns the outermost loop of the tile, or NULL if a step is refused. */
const char *tw_proposal_cut_tile(TwProposal *proposal, const TwTile *tile);
