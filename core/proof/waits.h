/* Calls that only start their work. */
#pragma once

#include "core/proof/inquiry.h"

/* Each is waited for before anything that conflicts with it, before the end of the ordinary scratch
 * that it uses, and before the return. The layouts must have been checked. */
void tw_check_waits(TwInquiry *inquiry);
