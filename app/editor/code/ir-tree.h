/* A function as a tree that folds, with each node's type and range, linked to the selection.
 *
 * Signal: chosen, when the chosen node changes. */
#pragma once

#include "app/editor/code/tree-node.h"
#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwIrTree, tw_ir_tree, TW, IR_TREE, TwPane)

void tw_ir_tree_set_name(TwIrTree *self, const char *accessible_name);
/* `func` is of the model's kernel, or NULL. */
void tw_ir_tree_set_func(TwIrTree *self, const TwFunc *func);
/* Lent, or NULL. */
TwTreeNode *tw_ir_tree_get_chosen(TwIrTree *self);
