/* Asks where to, and writes the schedule on view as C, as text or as a picture. */
#pragma once

#include "app/editor/canvas/canvas-pane.h"

typedef struct TwExporter TwExporter;

/* It must be freed no later than `window`. */
TwExporter *tw_exporter_new(GtkWindow *window, TwModel *model, TwJobs *jobs, TwCanvasPane *canvas);
void tw_exporter_free(TwExporter *self);
/* "c", "main" (C with a test and a benchmark), "tw", "svg", "png" or "pdf". */
void tw_exporter_ask(TwExporter *self, const char *format);
