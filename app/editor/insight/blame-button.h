/* Shows itself when the check fails, and finds the step or pass that is at fault. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwBlameButton, tw_blame_button, TW, BLAME_BUTTON, TwPane)
