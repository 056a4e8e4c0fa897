/* How much of a kernel that works in place is work. */
#pragma once

#include "core/ir/kernel.h"

/* The part of the stage's elements, from 0 to 1, that are more than an old value or a constant. It
 * is 1 unless the kernel works in place, and counts a test on data only if that picks one index. */
double tw_stage_find_changed_share(const TwKernel *kernel, const TwStage *stage, TwBindings sizes);
