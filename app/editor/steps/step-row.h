/* One line in the list of steps: its text, its time, and why it no longer applies. */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

#define TW_TYPE_STEP_ROW tw_step_row_get_type()
G_DECLARE_FINAL_TYPE(TwStepRow, tw_step_row, TW, STEP_ROW, GtkListBoxRow)

/* The row for the listed step `number`, from 1; 0 stands for no steps. */
GtkWidget *tw_step_row_new(TwModel *model, int number);
/* Shows that step as it is now in the model. */
void tw_step_row_update(TwStepRow *self);
/* `time` may be NULL. The bar is full at `slowest` seconds. */
void tw_step_row_set_time(TwStepRow *self, const TwMeasurement *time, double slowest);
void tw_step_row_edit(TwStepRow *self);
bool tw_step_row_is_edited(TwStepRow *self);
