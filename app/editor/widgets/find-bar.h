/* Find, for any view of code: a bar under the text with the words, a count, and next and previous.
 */
#pragma once

#include "app/editor/widgets/widgets.h"

G_DECLARE_FINAL_TYPE(TwFindBar, tw_find_bar, TW, FIND_BAR, GtkBox)

/* Opens the bar of the text on view that is nearest to the focus of `widget`'s window. False if no
 * text is on view. */
bool tw_start_finding(GtkWidget *widget);
