/* What would make the schedule on view faster, each with steps to apply. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwHintsPane, tw_hints_pane, TW, HINTS_PANE, TwPane)
