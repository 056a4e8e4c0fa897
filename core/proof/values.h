/* Holds stored values against the definitions that they claim. */
#pragma once

#include "core/proof/prover.h"

/* Checks that a store computes its claimed element, or one term of it, from the right reads. */
bool tw_check_store(TwProver *prover, const TwAccessSite *site);
/* Checks that two expressions of the kernel's tensors are equal in every iteration of `site`. */
bool tw_check_same_value(TwProver *prover, const TwAccessSite *site, const TwExpr *actual,
                         const TwExpr *wanted);
