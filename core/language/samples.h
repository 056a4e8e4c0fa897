/* The sizes at which a kernel is drawn, checked and timed. */
#pragma once

#include "core/language/scope.h"

/* Sets the samples of the scope's kernel: those of its text, and for each other size 64, or the
 * nearest value that the assumptions allow. It is 0 only if nothing else is. */
bool tw_choose_samples(const TwKernelScope *scope);
/* Changes as few of `samples` as it can, by as little, so that they meet `assumptions`. Returns
 * whether it could. */
bool tw_move_samples(TwBindings samples, TwExprs assumptions);
