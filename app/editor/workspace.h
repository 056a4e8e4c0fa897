/* The views of a document, in panes: text and steps, the canvas, and the tabs. */
#pragma once

#include "app/editor/arrangement.h"
#include "app/editor/canvas/canvas-pane.h"
#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwWorkspace, tw_workspace, TW, WORKSPACE, TwPane)

/* Brings a part into view and gives it the focus: a pane, "entry", or the name of a tab. */
void tw_workspace_focus(TwWorkspace *self, const char *part);

TwCanvasPane *tw_workspace_get_canvas(TwWorkspace *self);

/* The model must show a new document. */
void tw_workspace_start_guide(TwWorkspace *self);

void tw_workspace_set_arrangement(TwWorkspace *self, TwArrangement arrangement);
TwArrangement tw_workspace_get_arrangement(TwWorkspace *self);

/* Gives `window` the `panes.` actions, so that its header bar and its keys have them too. */
void tw_workspace_add_actions(TwWorkspace *self, GtkWidget *window);
