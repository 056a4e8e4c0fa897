/* The entry points of one kernel. */
#pragma once

#include "codegen/emit/interface.h"
#include "codegen/emit/scratch.h"

/* Takes the names that it exports, or refuses them. */
bool tw_claim_symbols(TwUnit *unit, const TwExport *export, GError **error);
/* Defines them in the unit. The parameters get their final names, which live in `arena`. */
void tw_write_functions(TwUnit *unit, TwArena *arena, const TwExport *export, TwScratch *scratch);

/* The parts that those share with the functions that choose among versions. */

/* Names the parameters; of what is not static, also writes the tables, and its comment in `out`. */
void tw_begin_functions(TwUnit *unit, TwArena *arena, const TwExport *export, TwWriter *out);
/* Writes any function that allocates the workspace, and drops the names. */
void tw_end_functions(TwUnit *unit, const TwExport *export, TwWriter *out);
/* `if (test) return result;` */
void tw_write_exit(TwWriter *out, const char *test, const char *result);
/* Returns `result`, or with NULL the status, for a size that is out of range. */
void tw_write_size_checks(TwUnit *unit, TwWriter *out, const TwExport *export, bool has_threads,
                          const char *result);
