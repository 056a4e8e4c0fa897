/* Asks for the name, the targets and the condition of a schedule. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwVersionForm, tw_version_form, TW, VERSION_FORM, TwPane)

/* Adds a version of the chosen schedule's kernel; or, unless `is_new`, changes that schedule. */
void tw_ask_for_version(GtkWidget *owner, TwModel *model, bool is_new);
