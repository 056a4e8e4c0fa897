/* The calls, setups and waits of a run. Its tab is there only for a schedule that has such. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwTimelinePane, tw_timeline_pane, TW, TIMELINE_PANE, TwPane)
