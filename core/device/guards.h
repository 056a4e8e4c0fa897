/* What must stay true of the buffers in device memory. */
#pragma once

#include "core/ir/stmt.h"
#include "core/target/target.h"

/* There is one device, so no parallel loop may allocate or use them. */
bool tw_check_one_device(const TwFunc *func, GError **error);

/* Refuses a function in which the processor touches them, or threads share them. */
bool tw_check_hands_off(const TwFunc *func, const TwTarget *target, GError **error);

/* Whether a pass that made `after` of `before` has left their types and shapes alone, and kept the
 * processor's hands off them if they were. */
bool tw_check_device_kept(const TwFunc *before, const TwFunc *after, const TwTarget *target,
                          GError **error);
