/* From schedules to C. Nothing here compiles or runs anything. `config` may be NULL. */
#pragma once

#include "codegen/emit/emit.h"
#include "core/passes/pipeline.h"

/* Runs the passes and the emitter. With a NULL `header_name` the source stands alone. */
TwCode *tw_generate(const TwSchedule *schedule, const TwPassConfig *config, const char *header_name,
                    GError **error);
/* Several kernels in one file. */
TwCode *tw_generate_all(TwSchedules schedules, const TwPassConfig *config, const char *header_name,
                        GError **error);
