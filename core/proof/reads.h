/* Traces reads of buffers to the writes that they see. */
#pragma once

#include "core/proof/prover.h"

/* Checks that the last write to the address of each read stored the element that the read stands
 * for: its finished value, or for a partial read the latest value of its run. A read that stands
 * for no tensor must see a filled zero. `affine` made its points. */
bool tw_check_read(TwProver *prover, const TwAffine *affine, const TwAccess *read);

/* Checks that each output ends with its own finished elements. */
bool tw_check_outputs(TwProver *prover, TwTensors outputs);
