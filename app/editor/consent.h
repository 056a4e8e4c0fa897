/* Nothing is compiled or run for a document but through one of these. */
#pragma once

#include "app/editor/model.h"

#include <gtk/gtk.h>

/* For work that the user did not ask for: whether it may start, as things are now. */
bool tw_may_run(TwModel *model);
/* Calls `run(owner)`, at once if it may, else when the user has agreed in a dialog over the window
 * of `owner`. Does nothing while the text gives no schedule. */
void tw_ask_to_run(TwModel *model, GtkWidget *owner, void (*run)(GtkWidget *owner));
