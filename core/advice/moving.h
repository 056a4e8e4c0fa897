/* The recipe that moves a buffer to a memory, or back. */
#pragma once

#include "core/advice/equipment.h"
#include "core/advice/proposal.h"

/* Moves the buffer of a stage or a cache to `memory`, or with NULL to the ordinary one, and makes
 * calls of the copies that this takes. An input gets a cache there, and an output a write cache.
 * With a NULL `place` it finds one, for which it may cut a stage into the tiles of an intrinsic.
 * Sets the proposal's `summary` and `gaps`; or only its `refusal`, and returns false. */
bool tw_propose_move(TwProposal *proposal, const TwEquipment *equipment, const char *name,
                     const TwMemory *memory, const TwPlace *place);
