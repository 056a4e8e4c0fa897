/* The canvas: the palette of steps, the dataflow graph and the loop nest, with every gesture.
 * It scrolls and zooms by itself, follows the light or dark style, and never changes the document:
 * it asks, and waits for tw_canvas_view_set_schedule().
 *
 * Signals:
 *
 *   "steps-added" (const char *lines)
 *       Add these steps, one a line, after those of the schedule shown, as one undo.
 *   "steps-changed" (GStrv lines)
 *       One line for each step of the schedule shown, in order: a factor, a tail or a name has
 *       changed in some, and an empty line deletes its step. One undo.
 *   "preview" (gpointer schedule, const char *lines)
 *       The TwSchedule that a drop would now give, and the steps that it adds or changes; both are
 *       NULL when the preview ends. It is emitted only when they change. Handlers must be quick.
 *   "selection-changed" (const char *stage, const char *loop, const char *tensor)
 *       The user chose a loop (stage, loop), a statement (stage), a read or a write (stage,
 * tensor), a node or a buffer (tensor, and stage if it is one), or nothing. Absent parts are NULL.
 *   "intrinsic-created" (const char *source, const char *lines)
 *       Append `source` to the kernel text, then add the steps, as one undo.
 *
 * Actions, whose keys work while the canvas has the focus: canvas.zoom-in, canvas.zoom-out,
 * canvas.zoom-reset, canvas.zoom-fit.
 *
 * Property "learned" (GStrv): the gestures whose first-time hint is no longer shown. Store it. */
#pragma once

#include "core/schedule/schedule.h"

#include <gtk/gtk.h>

#define TW_TYPE_CANVAS_VIEW (tw_canvas_view_get_type())
G_DECLARE_FINAL_TYPE(TwCanvasView, tw_canvas_view, TW, CANVAS_VIEW, GtkWidget)

GtkWidget *tw_canvas_view_new(void);

/* Takes a reference; NULL empties the canvas. Cancels a drag. */
void tw_canvas_view_set_schedule(TwCanvasView *self, const TwSchedule *schedule);
/* Copies them, by name, so they outlast a new kernel text. A size left out takes its sample. */
void tw_canvas_view_set_sizes(TwCanvasView *self, TwBindings sizes);
/* For vector widths, registers and the order in which intrinsics are offered. */
void tw_canvas_view_set_target(TwCanvasView *self, const char *target);
/* Shows the IR after a pass in place of the nest, under `title`, with no gestures that edit. NULL
 * goes back, and so does a new schedule. Takes a reference. */
void tw_canvas_view_set_func(TwCanvasView *self, const TwFunc *func, const char *title);
/* Whether each read, computation and write is a node of its own. */
void tw_canvas_view_set_explicit(TwCanvasView *self, bool is_explicit);
/* False hides the palette and leaves only selecting, panning, zooming and folding. */
void tw_canvas_view_set_editable(TwCanvasView *self, bool editable);
/* Highlights a loop, or with a NULL `loop` a statement, and scrolls to it. Emits nothing. */
void tw_canvas_view_set_selection(TwCanvasView *self, const char *stage, const char *loop);
/* Each stage's measured share of the time, from 0 to 1. A new schedule clears them. */
void tw_canvas_view_set_time_shares(TwCanvasView *self, const char *const *stages,
                                    const double *shares, int count);
