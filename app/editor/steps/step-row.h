/* One row in the list of steps: its text, its time, and why it no longer applies. */
#pragma once

#include "app/editor/model/timeline.h"

#include <gtk/gtk.h>

#define TW_TYPE_STEP_ROW tw_step_row_get_type()
G_DECLARE_FINAL_TYPE(TwStepRow, tw_step_row, TW, STEP_ROW, GtkListBoxRow)

GtkWidget *tw_step_row_new(TwModel *model);
/* Shows those steps as they are now in the model. */
void tw_step_row_update(TwStepRow *self, TwStepSpan span);
TwStepSpan tw_step_row_get_span(TwStepRow *self);
/* With `has_bars`, it keeps room for a bar even if it has no time yet. */
void tw_step_row_set_time(TwStepRow *self, const TwTimelineRow *row, bool has_bars);
/* Starts to rewrite a step, or opens or closes an entry. */
void tw_step_row_edit(TwStepRow *self);
bool tw_step_row_is_edited(TwStepRow *self);
