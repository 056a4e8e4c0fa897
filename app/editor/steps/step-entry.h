/* An entry for typing a step, with completion, the step's syntax, and any refusal.
 *
 * Signal: finished, when a step has gone into the document or Escape was pressed. */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

#define TW_TYPE_STEP_ENTRY tw_step_entry_get_type()
G_DECLARE_FINAL_TYPE(TwStepEntry, tw_step_entry, TW, STEP_ENTRY, GtkBox)

/* It rewrites the listed step at `index`; with -1 it adds steps after the one on view. */
GtkWidget *tw_step_entry_new(TwModel *model, int index);
