/* The sizes at which a kernel is drawn, checked and timed. */
#pragma once

#include "core/language/scope.h"

/* Sets the samples of the scope's kernel: those of its text, and for each other size 64, or the
 * nearest value that the assumptions allow. It is 0 only if nothing else is. `places` has one for
 * each assumption about sizes. */
bool tw_choose_samples(const TwKernelScope *scope, TwTokens places);
/* Changes as few of `samples` as it can, by as little, so that they meet the kernel's
 * assumptions. Returns whether it could. */
bool tw_move_samples(TwBindings samples, const TwKernel *kernel);
