/* The last check in full: where it ran and at which sizes, or the wrong elements on the output. */
#pragma once

#include "app/editor/model/jobs.h"

#include <gtk/gtk.h>

GtkWidget *tw_check_pane_new(TwModel *model, TwJobs *jobs);
