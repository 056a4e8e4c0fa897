/* Calls in which a kernel's views lie among other data. */
#pragma once

#include "codegen/runner/trial.h"

/* As tw_child_call, for an invocation from tw_trial_prepare; `seed` picks the strides. A call that
 * touches what lies between the elements fails as a crash does. `strides` gets their text, such as
 * "A_stride0 = 24", in the trial's arena; or NULL if there are none. */
bool tw_call_with_gaps(TwChild *child, const TwTrial *trial, const TwFunc *func,
                       TwInvocation invocation, guint32 seed, const char **strides, GError **error);
