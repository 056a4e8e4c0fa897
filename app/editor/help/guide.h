/* "Make this matmul fast": a card that asks for one gesture at a time. It is hidden until started.
 */
#pragma once

#include "app/editor/canvas/canvas-pane.h"

G_DECLARE_FINAL_TYPE(TwGuide, tw_guide, TW, GUIDE, TwPane)

/* The model must show a new document. `canvas` is in the same window. */
void tw_guide_start(TwGuide *self, TwCanvasPane *canvas);
