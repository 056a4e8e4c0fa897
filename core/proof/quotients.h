/* What two instants of a fused loop have to do with each other. */
#pragma once

#include "core/proof/instants.h"

/* The cases without some in which the unknowns for x / n, x % n, y / n and y % n contradict each
 * other. It costs many pieces, so it is for cases that would otherwise count as faults. */
TwCaseSet tw_relate_quotients(TwCaseSet cases);
