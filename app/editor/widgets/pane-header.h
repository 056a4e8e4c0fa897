/* The first child of a pane that collapses: its heading, whatever its template adds, and a button
 * that maximizes it. The header's name is the pane's, "kernel" or "steps". */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwPaneHeader, tw_pane_header, TW, PANE_HEADER, TwPane)

/* Shows or hides all that follows the header in its pane. */
void tw_pane_header_set_open(TwPaneHeader *self, bool is_open);
