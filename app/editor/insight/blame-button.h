/* Shows itself when the check fails, and finds the step or pass that is at fault. */
#pragma once

#include "app/editor/model/jobs.h"

#include <gtk/gtk.h>

GtkWidget *tw_blame_button_new(TwModel *model, TwJobs *jobs);
