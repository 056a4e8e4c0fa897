/* The loop nest, as boxes inside boxes. */
#pragma once

#include "canvas/scene/overview.h"

/* Adds it at the top of `room`, under a heading that stands for the root, and returns its size.
 * It is wider than the room if its loops are too deep for that. Rows are dense enough for a large
 * kernel to fit the room's height when folded, unless that is 0. */
TwSize tw_layout_nest(const TwLayout *layout, const TwOverview *overview, TwScene *scene,
                      TwRect room);
