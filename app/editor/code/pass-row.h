/* One pass in the list. Its switch and its buttons edit the schedule's `pass` steps. */
#pragma once

#include "app/editor/model/model.h"
#include "core/passes/trace.h"

#include <gtk/gtk.h>

/* Run `index` of a trace of `schedule`; -1 is what the passes start from. */
GtkWidget *tw_pass_row_new(TwModel *model, const TwSchedule *schedule, const TwTrace *trace,
                           int index);
/* Adds a step for the pass, after asking for its options if it takes any. */
void tw_pass_add(TwModel *model, GtkWidget *owner, const TwPass *pass);
