/* The two sets of pages beside the canvas. */
#pragma once

#include "app/editor/model/jobs.h"

#include <gtk/gtk.h>

/* The schedule as text, from the loop IR down to assembly. */
GtkStack *tw_code_pages_new(TwModel *model);
/* Whether it is right, and why it is fast or slow. */
GtkStack *tw_insight_pages_new(TwModel *model, TwJobs *jobs);
/* `pages` under a row of tabs. */
GtkWidget *tw_tabs_new(GtkStack *pages);
