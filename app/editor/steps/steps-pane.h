/* The steps of the chosen schedule. Selecting one shows the schedule as it was after it. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwStepsPane, tw_steps_pane, TW, STEPS_PANE, TwPane)

void tw_steps_pane_start_typing(TwStepsPane *self);
