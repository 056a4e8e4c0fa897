/* The canvas: the palette of steps, the dataflow graph and the loop nest, with every gesture.
 * It follows its model's schedule, sizes, target, selection and override, the shares and times
 * of its jobs, and the light or dark style. It edits the model, sets its preview, and scrolls and
 * zooms by itself.
 *
 * Actions, whose keys work while the canvas has the focus: canvas.zoom-in (+), canvas.zoom-out (-),
 * canvas.zoom-reset (0), canvas.zoom-fit (f), canvas.fold-all (Shift+z), canvas.explicit (e).
 *
 * Properties:
 *   "explicit" (gboolean)  each read, computation and write is a node of its own
 *   "learned" (GStrv)      the gestures whose first-time hint is no longer shown. Store it. */
#pragma once

#include "app/editor/model/jobs.h"
#include "canvas/scene/export.h"

#include <gtk/gtk.h>

#define TW_TYPE_CANVAS_VIEW (tw_canvas_view_get_type())
G_DECLARE_FINAL_TYPE(TwCanvasView, tw_canvas_view, TW, CANVAS_VIEW, GtkWidget)

GtkWidget *tw_canvas_view_new(TwModel *model, TwJobs *jobs);
/* A picture of one schedule, which can be panned, zoomed and folded but not edited. */
GtkWidget *tw_canvas_view_new_fixed(const TwSchedule *schedule, TwBindings sizes,
                                    TwMachine machine);

/* Gives `picture` the folds, the shares and the mode on view, as copies that `arena` holds. */
void tw_canvas_view_dress_picture(TwCanvasView *self, TwArena *arena, TwPicture *picture);

/* See tw_canvas_pane_point_at(). */
void tw_canvas_view_point_at(TwCanvasView *self, const char *from_name, const char *to_name);
