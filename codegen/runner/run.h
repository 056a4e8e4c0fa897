/* Runs a kernel on the user's data. */
#pragma once

#include "codegen/runner/options.h"
#include "core/interpreter/array.h"
#include "core/schedule/schedule.h"

/* `inputs` has one for each of kernel->inputs: a scalar has rank 0. One that is NULL is filled with
 * random data, at the sizes that the others decide. Sizes come from `sizes` and the shapes. Returns
 * a TwArray for each of kernel->outputs. */
GPtrArray *tw_run(const TwSchedule *schedule, const TwRunOptions *options,
                  const TwArray *const *inputs, TwBindings sizes, GCancellable *cancellable,
                  GError **error);
