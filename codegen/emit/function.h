/* The entry points of one kernel. */
#pragma once

#include "codegen/emit/emit.h"
#include "codegen/emit/unit.h"

/* The name under which the data of a parameter that is a table is exported. */
const char *tw_name_exported_table(TwArena *arena, const TwFunc *func, int index);
/* Takes the names that `func` exports, or refuses them. */
bool tw_claim_symbols(TwUnit *unit, const TwFunc *func, GError **error);
/* Defines them in the unit, and declares them in `header` with their comments. */
TwExport tw_write_function(TwUnit *unit, TwWriter *header, const TwFunc *func);
