/* The steps of the chosen schedule. Selecting one shows the schedule as it was after it. */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

#define TW_TYPE_STEPS_PANE tw_steps_pane_get_type()
G_DECLARE_FINAL_TYPE(TwStepsPane, tw_steps_pane, TW, STEPS_PANE, GtkBox)

GtkWidget *tw_steps_pane_new(TwModel *model);
void tw_steps_pane_start_typing(TwStepsPane *self);
