/* Times the schedule on view over one factor, as bars, or over two, as a heat map. A click adopts a
 * point. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwSweepPage, tw_sweep_page, TW, SWEEP_PAGE, TwPane)
