/* The tuner's two searches, in a dialog. */
#pragma once

#include "app/editor/model/jobs.h"

#include <gtk/gtk.h>

/* Callers go through tw_ask_to_run(). */
void tw_show_tune_window(GtkWindow *parent, TwModel *model, TwJobs *jobs);
