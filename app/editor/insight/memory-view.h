/* What one iteration of the selected loop touches, drawn on the tensors, with a slider. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwMemoryView, tw_memory_view, TW, MEMORY_VIEW, TwPane)
