/* The views of a document, in panes: text and steps, the canvas, and the inspectors. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwWorkspace, tw_workspace, TW, WORKSPACE, TwPane)

/* "kernel", "steps", "entry" or "canvas". */
void tw_workspace_focus(TwWorkspace *self, const char *part);
