/* The loop nest, as boxes inside boxes. */
#pragma once

#include "canvas/scene/layout.h"

/* Adds it at the top of `room`, under a heading that stands for the root, and returns its size.
 * It is wider than the room if its loops are too deep for that. */
TwSize tw_layout_nest(const TwLayout *layout, TwScene *scene, TwRect room);
