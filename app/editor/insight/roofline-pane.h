/* This machine's measured limits, with the speed after each step. */
#pragma once

#include "app/editor/model/jobs.h"

#include <gtk/gtk.h>

GtkWidget *tw_roofline_pane_new(TwModel *model, TwJobs *jobs);
