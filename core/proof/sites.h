/* Reads a nest into the prover. */
#pragma once

#include "core/proof/prover.h"

/* Lists the stores, their buffers and their writes, and checks that every access is in bounds. */
bool tw_read_nest(TwProver *prover, const TwFunc *func);
