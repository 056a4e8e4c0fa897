/* Whether a kernel can read out of bounds. */
#pragma once

#include "core/ir/kernel.h"

/* The detail of a refusal: the `where` of the load, which tells it from others of the same text. */
#define TW_DETAIL_READ "read"

/* Refuses (TW_ERROR_REFUSED) the first load that can leave its tensor at sizes that the assumptions
 * allow. The error is at the load's place, and gives a true example if it finds one: for
 * affine indices, that with the smallest sizes.
 * One that takes too much work to decide is TW_ERROR_LIMIT.
 * Needs the kernel's sizes, assumptions and stages, but not its samples. It clamps, in `home`, an
 * index that is safe only if two stages round a float alike. */
bool tw_kernel_check_bounds(TwArena *home, TwKernel *kernel, GError **error);
