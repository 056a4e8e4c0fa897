/* What each role asks of the value of a store. */
#pragma once

#include "core/proof/prover.h"

/* Checks that a store computes its claimed element, or one term of it, from the right reads. */
bool tw_check_store(TwProver *prover, const TwAccessSite *site);
