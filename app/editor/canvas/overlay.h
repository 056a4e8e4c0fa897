/* Paints what a drag shows over the whole canvas: the thing carried or the stops of a ruler, and
 * the callout. */
#pragma once

#include "app/editor/canvas/board.h"

enum { TW_CALLOUT_MARGIN = 8 }; /* from the canvas's edges */

/* For the board's drag. `pointer` is a point of the sheet's widget. */
void tw_snapshot_drag(GtkSnapshot *snapshot, const TwBoard *board, TwPoint pointer,
                      const TwScene *callout);
