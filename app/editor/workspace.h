/* The views of a document, in panes: text and steps, the canvas, and the inspectors. */
#pragma once

#include "app/editor/model/jobs.h"

#include <gtk/gtk.h>

#define TW_TYPE_WORKSPACE tw_workspace_get_type()
G_DECLARE_FINAL_TYPE(TwWorkspace, tw_workspace, TW, WORKSPACE, GtkBox)

GtkWidget *tw_workspace_new(TwModel *model, TwJobs *jobs);
/* "kernel", "steps", "entry" or "canvas". */
void tw_workspace_focus(TwWorkspace *self, const char *part);
