/* The entry points of one kernel. */
#pragma once

#include "codegen/emit/interface.h"
#include "codegen/emit/scratch.h"

/* Takes the names that it exports, or refuses them. */
bool tw_claim_symbols(TwUnit *unit, const TwExport *export, GError **error);
/* Defines them in the unit. The parameters get their final names, which live in `arena`. */
void tw_write_functions(TwUnit *unit, TwArena *arena, const TwExport *export, TwScratch *scratch);
