/* The canvas, with banners for a refusal or a schedule that is not the last. */
#pragma once

#include "app/editor/model/jobs.h"

#include <gtk/gtk.h>

#define TW_TYPE_CANVAS_PANE tw_canvas_pane_get_type()
G_DECLARE_FINAL_TYPE(TwCanvasPane, tw_canvas_pane, TW, CANVAS_PANE, GtkBox)

GtkWidget *tw_canvas_pane_new(TwModel *model, TwJobs *jobs);
