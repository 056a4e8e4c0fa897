/* The memories of a file, as cards that say how full each is, and take drops. */
#pragma once

#include "canvas/scene/overview.h"

enum { TW_SHELF_MARGIN = 6 }; /* above the first card */

/* Adds them at the top of `room`, after a card for ordinary memory, and returns their height. No
 * step changes that, so cards stay under the pointer. It is 0 if the file declares no memory. */
double tw_layout_shelf(const TwLayout *layout, const TwOverview *overview, TwScene *scene,
                       TwRect room);
