/* Two schedules of the chosen kernel side by side: their nests, their C and their times. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwComparePane, tw_compare_pane, TW, COMPARE_PANE, TwPane)

void tw_show_comparison(GtkWindow *parent, TwModel *model, TwJobs *jobs);
