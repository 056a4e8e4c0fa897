/* The user's own inputs, and the inputs and outputs of a run as images. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwDataPane, tw_data_pane, TW, DATA_PANE, TwPane)
