/* Has the tuner complete the schedule on view, and offers the steps that it found. */
#pragma once

#include "app/editor/model/jobs.h"

#include <gtk/gtk.h>

#define TW_TYPE_SEARCH_PAGE tw_search_page_get_type()
G_DECLARE_FINAL_TYPE(TwSearchPage, tw_search_page, TW, SEARCH_PAGE, GtkBox)

GtkWidget *tw_search_page_new(TwModel *model, TwJobs *jobs);
