/* Runs a drag: tries its targets on another thread, previews and times the hovered one, opens the
 * stage that it rests on, and drops. Points are those of the sheet's widget. */
#pragma once

#include "app/editor/canvas/board.h"

typedef struct TwCarrier TwCarrier;

/* `announcer` is a widget whose accessible name is to say what a drop would do. */
TwCarrier *tw_carrier_new(TwBoard *board, GtkWidget *announcer);
void tw_carrier_free(TwCarrier *carrier);

/* With a button held. `source` is in the scene of `home`; it is NULL for the background. */
void tw_carrier_begin(TwCarrier *carrier, TwSceneView *home, const TwItem *source, TwPoint start,
                      bool into_parts);
/* With none: keys or the pointer choose a target, and Return or a click drops. */
void tw_carrier_pick_up(TwCarrier *carrier, TwSceneView *home, const TwItem *source);
bool tw_carrier_is_hands_free(const TwCarrier *carrier);

/* These do nothing if there is no drag. */
void tw_carrier_move(TwCarrier *carrier, TwPoint pointer);
void tw_carrier_step(TwCarrier *carrier, int direction);
void tw_carrier_type(TwCarrier *carrier, int digit);
/* Opens the folded stage under the pointer, if the drag has a target inside. */
void tw_carrier_open_stage(TwCarrier *carrier);
/* Follows a change of the jobs. */
void tw_carrier_show_times(TwCarrier *carrier);
void tw_carrier_drop(TwCarrier *carrier);
void tw_carrier_cancel(TwCarrier *carrier);
/* Finishes a drop that is still waiting for its steps, so that what the user does next follows it.
 * A popover must not open under a held button, since it would get the release without the press.
 * So then a drop that does not fit gives false, and waits for `tw_carrier_drop`. */
bool tw_carrier_settle(TwCarrier *carrier, bool is_button_held);

/* Paints what follows the pointer, over the whole canvas. */
void tw_carrier_snapshot(TwCarrier *carrier, GtkSnapshot *snapshot);
