/* Whether the iterations of parallel and vector loops are independent. */
#pragma once

#include "core/proof/prover.h"

/* Checks that no iteration of such a loop writes an address that another one touches. */
bool tw_check_races(TwProver *prover, const TwProvedBuffer *buffer);
