/* An entry for typing a step, with completion, the step's syntax, and any refusal.
 *
 * Signal: finished, when a step has gone into the document or Escape was pressed. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwStepEntry, tw_step_entry, TW, STEP_ENTRY, TwPane)

/* One in a template adds steps after the one on view. This rewrites the listed step `number`. */
GtkWidget *tw_step_entry_new(TwModel *model, int number);
