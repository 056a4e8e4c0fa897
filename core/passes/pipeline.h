/* From schedules to functions that are ready for the C emitter.
 *
 * `pass NAME key=value…` adds a pass for the schedule's function. Any pass also takes `before=PASS`
 * or `after=PASS`, and `enabled=false`, which switches off one of the default pipeline. */
#pragma once

#include "core/passes/trace.h"
#include "core/schedule/schedule.h"

typedef TW_LIST(const TwSchedule *) TwSchedules;

/* In all of these, `config` may be NULL for the defaults. */

/* The final function, or that after `config->stop_after`. Fails if a pass removes it. Its `params`
 * are the C signature: match them to the kernel's by name. A parameter of the kernel that is absent
 * was fixed (see specialize.h), and a TW_TENSOR_CONSTANT among them is a hoisted table. */
TwFunc *tw_pipeline_lower(const TwSchedule *schedule, const TwPassConfig *config, GError **error);
/* Several kernels as one module, which lacks the functions that passes removed. */
TwModule *tw_pipeline_lower_module(TwSchedules schedules, const TwPassConfig *config,
                                   GError **error);
/* The same, with the result and time of each pass, as far as they got. Never NULL. */
TwTrace *tw_pipeline_trace(TwSchedules schedules, const TwPassConfig *config);
