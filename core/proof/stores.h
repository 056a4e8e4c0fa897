/* What each role asks of the value of a store. */
#pragma once

#include "core/proof/prover.h"

/* Checks that a store computes its claimed element, or one term of it, from the right reads. */
bool tw_check_store(TwProver *prover, const TwAccessSite *site);
/* Marks the padding of a copy as a fill, if all that it reads there is shown to be one. */
void tw_find_copied_zeros(TwProver *prover, const TwAccessSite *site);
