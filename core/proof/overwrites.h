/* Outputs that are stored in an input, whose buffer then holds the input's elements at first. */
#pragma once

#include "core/proof/loads.h"
#include "core/proof/prover.h"

/* Notes a load, if it is of such an input. */
void tw_note_old_read(TwProver *prover, const TwAccessSite *site, TwGuardedLoad load);
/* For such an output's buffer: no read of the input follows a write to its address, and an element
 * that is never written is defined as its old value. Those elements then count as written before
 * the nest starts. */
bool tw_check_old_values(TwProver *prover, TwProvedBuffer *buffer);
