/* What holds of a kernel's data, whatever the schedule: what an intrinsic may assume of it. */
#pragma once

#include "core/ir/kernel.h"

/* Whether `condition` holds whichever finished elements its loads read, from the kernel's tensors
 * or buffers that hold them. If `may_be_padding`, a buffer may hold anything. */
bool tw_data_is_known(const TwKernel *kernel, const TwExpr *condition, bool may_be_padding);
