/* What an intrinsic demands of a buffer: a memory, and an alignment. */
#pragma once

#include "core/intrinsics/match.h"

/* Whether the view meets the demand, once tw_settle_demands has aligned its buffer. */
bool tw_check_demand(TwFacts *facts, const TwOperand *view, const TwDemand *demand, TwFlaw *flaw);
