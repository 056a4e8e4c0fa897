/* The canvas, with banners for a refusal or a schedule that is not the last. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwCanvasPane, tw_canvas_pane, TW, CANVAS_PANE, TwPane)
