/* The sizes at which a function passes from one of its versions to another. */
#pragma once

#include "codegen/runner/sizes.h"

/* For the kernel of `func`: the samples under `restricted`'s condition, and for each size the last
 * value at which the condition holds and the first at which it fails, in both directions. Those are
 * left out that break an assumption of `func`'s kernel, or cannot be made quick to run. */
void tw_add_threshold_sizes(TwArena *arena, TwSizeSets *sets, const TwFunc *func,
                            const TwKernel *restricted);
