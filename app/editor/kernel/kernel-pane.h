/* The kernel text, with its error in place, and the choice among its kernels. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwKernelPane, tw_kernel_pane, TW, KERNEL_PANE, TwPane)
