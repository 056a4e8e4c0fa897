/* The loop IR of the schedule on view as a tree, above a graph of the chosen expression. */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

GtkWidget *tw_tree_pane_new(TwModel *model);
