/* The order and the points of reductions. */
#pragma once

#include "core/proof/prover.h"

/* Finds the loops in which each reduction starts afresh, and the copies of its partial results.
 * Any choice would be sound, because the checks hold the nest to it. */
void tw_find_runs(TwProver *prover);
/* Checks that each run takes every point once, after it has been initialised. */
bool tw_check_reduction(TwProver *prover, const TwTensorDefinition *definition);
/* Checks that a factoring restates the definition of its tensor, and puts it in its place. */
bool tw_apply_factoring(TwProver *prover, const TwFactoring *factoring);
