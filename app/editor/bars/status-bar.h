/* Whether the schedule on view is proved, whether it ran rightly, how fast, and what is running. */
#pragma once

#include "app/editor/model/jobs.h"

#include <gtk/gtk.h>

#define TW_TYPE_STATUS_BAR tw_status_bar_get_type()
G_DECLARE_FINAL_TYPE(TwStatusBar, tw_status_bar, TW, STATUS_BAR, GtkBox)

GtkWidget *tw_status_bar_new(TwModel *model, TwJobs *jobs);
