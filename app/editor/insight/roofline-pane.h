/* This machine's measured limits, with the speed after each step. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwRooflinePane, tw_roofline_pane, TW, ROOFLINE_PANE, TwPane)
