/* Keeps full tiles apart from short ones. */
#pragma once

#include "core/analysis/facts.h"

/* Afterwards every vector or unrolled loop has a constant extent, with no tail's test inside it; no
 * call has a `when`; and no loop has `peels`. Short tiles run in serial copies of the loops. */
const TwStmt *tw_separate_full_tiles(TwFacts *facts, const TwStmt *stmt);
