/* Keeps events from reaching popovers that have closed.
 *
 * A press outside a popover closes it, but motions that were already on their way still arrive for
 * it. GTK then records that the pointer is over one of its widgets, forgets to drop that record
 * when the hidden widget is destroyed, and crashes at the window's next layout. */
#pragma once

/* Once, for every popover of the program, those that GTK makes for its own menus too. */
void tw_deafen_closed_popovers(void);
