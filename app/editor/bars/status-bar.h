/* Whether the schedule on view is proved, whether it ran rightly, how fast, and what is running. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwStatusBar, tw_status_bar, TW, STATUS_BAR, TwPane)
