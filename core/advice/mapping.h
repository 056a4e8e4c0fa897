/* Makes calls of one stage, with the blocks and the copies that its intrinsic needs. */
#pragma once

#include "core/advice/equipment.h"
#include "core/advice/proposal.h"
#include "core/advice/tiles.h"

/* The tiles of the stage that the intrinsic could compute, those that keep it busiest first. It
 * prefers `loop`, which may have no `loop`, and those inside it. */
TwTiles tw_rank_tiles(TwArena *arena, const TwSchedule *schedule, TwPlace loop,
                      const TwRegion *region);

/* Leaves the proposal alone if it fails. With `fuses`, an epilogue that an intrinsic computes is
 * placed to read the output on the device; making calls of it is left to the caller. */
bool tw_map_tile(TwProposal *proposal, const TwEquipment *equipment, const TwRegion *region,
                 const TwTile *tile, bool fuses);
/* Only the part of that which puts one tensor in its memory. The stage keeps its loops. */
bool tw_map_operand(TwProposal *proposal, const TwEquipment *equipment, const TwRegion *region,
                    const TwTile *tile, const TwTensor *tensor);
