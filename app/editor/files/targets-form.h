/* Asks which targets one exported function is to have. */
#pragma once

#include "app/editor/widgets/dialogs.h"
#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwTargetsForm, tw_targets_form, TW, TARGETS_FORM, TwPane)

/* The answer is a list as in target-list.h, and so is `earlier`, which may be NULL. */
void tw_ask_for_targets(GtkWidget *owner, TwModel *model, const char *earlier,
                        TwAnswerFunc answered, void *data);
