/* The blocks of several tiles that a search may choose for a mapping. */
#pragma once

#include "core/advice/blocking.h"

/* `blocking` has blocks of one tile. Puts to the equipment's chooser those that fit the memories at
 * its `sizes`, with the one that loads least first. */
void tw_choose_block_shape(TwArena *arena, const TwEquipment *equipment,
                           const TwIntrinsic *intrinsic, const TwTile *tile, TwBlocking *blocking);
