/* The states of a device. */
#pragma once

#include "core/proof/inquiry.h"

/* Before each call, the last setup of each state that it names had the values that it needs. */
void tw_check_setups(TwInquiry *inquiry);
