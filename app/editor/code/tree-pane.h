/* The loop IR of the schedule on view as a tree, above a graph of the chosen expression. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwTreePane, tw_tree_pane, TW, TREE_PANE, TwPane)
