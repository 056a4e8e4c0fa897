/* Whether the recurrences of a kernel can run in the order in which they are written.
 *
 * Both checks refuse (TW_ERROR_REFUSED) at the place of a read, with the smallest example. One that
 * takes too much work to decide is TW_ERROR_LIMIT. They need what the check of bounds needs. */
#pragma once

#include "core/ir/kernel.h"

/* Refuses a recurrence in which every element reads another. Such a one also fails the check of
 * bounds or that of the order, but with less of a cause. */
bool tw_kernel_check_starts(const TwKernel *kernel, GError **error);
/* Refuses a read of an element that is not yet computed. */
bool tw_kernel_check_order(const TwKernel *kernel, GError **error);
