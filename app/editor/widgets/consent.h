/* Nothing is compiled or run for a document but through this, or tw_model_may_run(). */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

/* Calls `run(owner)`, at once if it may, else when the user has agreed in a dialog over the window
 * of `owner`. Does nothing while the text gives no schedule. */
void tw_ask_to_run(TwModel *model, GtkWidget *owner, void (*run)(GtkWidget *owner));
