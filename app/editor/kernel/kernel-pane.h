/* The kernel text, with its error in place, and the choice among its kernels. */
#pragma once

#include "app/editor/model/model.h"

#include <gtk/gtk.h>

#define TW_TYPE_KERNEL_PANE tw_kernel_pane_get_type()
G_DECLARE_FINAL_TYPE(TwKernelPane, tw_kernel_pane, TW, KERNEL_PANE, GtkBox)

GtkWidget *tw_kernel_pane_new(TwModel *model);
