/* Why a statement touches device memory, and what to do about it. */
#pragma once

#include "core/device/touches.h"

/* Sets its three texts. `target` may be NULL. */
void tw_word_touch(TwArena *arena, TwDeviceTouch *touch, const TwTarget *target);
