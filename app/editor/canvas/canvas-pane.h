/* The canvas, with banners for a refusal or a schedule that is not the last. */
#pragma once

#include "app/editor/canvas/canvas-view.h"
#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwCanvasPane, tw_canvas_pane, TW, CANVAS_PANE, TwPane)

/* NULL until the pane is attached. */
TwCanvasView *tw_canvas_pane_get_view(TwCanvasPane *self);

/* Brings the parts with these accessible names, such as "tool Vectorize" and "loop C.ji", into
 * view, rings them, and draws an arrow between them, in this scene and in later ones. `to_name` may
 * be NULL; a NULL `from_name` ends it. */
void tw_canvas_pane_point_at(TwCanvasPane *self, const char *from_name, const char *to_name);
