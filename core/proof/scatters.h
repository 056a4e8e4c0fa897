/* Updates of an element that a `let` chooses. */
#pragma once

#include "core/proof/prover.h"

/* For the outermost such `let`, at `site`: loops over all the elements, which have its effect. NULL
 * once a fault is recorded. */
const TwStmt *tw_spread_scatter(TwProver *prover, const TwAccessSite *site, const TwStmt *let);
