/* The passes that ran, the IR after each, and the means to add and configure them. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwPassesPane, tw_passes_pane, TW, PASSES_PANE, TwPane)
