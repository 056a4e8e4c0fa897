/* Plays the schedule on its tensors, one iteration of the selected loop at a time. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwMemoryView, tw_memory_view, TW, MEMORY_VIEW, TwPane)
