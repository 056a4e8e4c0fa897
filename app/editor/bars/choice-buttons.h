/* The header bar's buttons for the sizes, and for the target, the compiler and the threads. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwChoiceButtons, tw_choice_buttons, TW, CHOICE_BUTTONS, TwPane)
