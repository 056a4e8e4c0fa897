/* From schedules to C. Nothing here compiles or runs anything. `config` may be NULL. */
#pragma once

#include "codegen/emit/emit.h"
#include "core/passes/versions.h"

/* Runs the passes and the emitter. With a NULL `header_name` the source stands alone. Of a
 * list of targets, it takes the one that runs here. */
TwCode *tw_generate(const TwSchedule *schedule, const TwPassConfig *config, const char *header_name,
                    GError **error);
/* Several kernels in one file, each with its versions, whose targets overrule that of `config`. */
TwCode *tw_generate_all(TwVersions versions, const TwPassConfig *config, const char *header_name,
                        GError **error);
