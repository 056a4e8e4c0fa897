/* Times the schedule on view over one factor, as bars, or over two, as a heat map. A click adopts a
 * point. */
#pragma once

#include "app/editor/model/jobs.h"

#include <gtk/gtk.h>

#define TW_TYPE_SWEEP_PAGE tw_sweep_page_get_type()
G_DECLARE_FINAL_TYPE(TwSweepPage, tw_sweep_page, TW, SWEEP_PAGE, GtkBox)

GtkWidget *tw_sweep_page_new(TwModel *model, TwJobs *jobs);
