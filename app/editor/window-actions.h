/* The `win.` actions that act on a document. */
#pragma once

#include "app/editor/canvas/canvas-pane.h"
#include "app/editor/files/document-file.h"
#include "app/editor/model/jobs.h"

/* The others must live as long as `window`. */
void tw_add_window_actions(GtkWindow *window, TwModel *model, TwJobs *jobs, TwDocumentFile *file,
                           TwCanvasPane *canvas);
