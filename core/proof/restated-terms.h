/* The definitions that `scatter` and `extract` put in the place of others. */
#pragma once

#include "core/proof/prover.h"

/* Checks each that restates a present definition, and puts it in its place. */
bool tw_apply_restatements(TwProver *prover, TwRestatements restatements);
