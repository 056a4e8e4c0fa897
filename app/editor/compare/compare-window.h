/* Two schedules of the chosen kernel side by side: their nests, their C and their times. */
#pragma once

#include "app/editor/model/jobs.h"

#include <adwaita.h>

#define TW_TYPE_COMPARE_WINDOW tw_compare_window_get_type()
G_DECLARE_FINAL_TYPE(TwCompareWindow, tw_compare_window, TW, COMPARE_WINDOW, AdwWindow)

void tw_show_compare_window(GtkWindow *parent, TwModel *model, TwJobs *jobs);
