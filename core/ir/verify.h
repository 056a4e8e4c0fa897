/* Whether a function is well formed. */
#pragma once

#include "core/ir/stmt.h"

/* Every variable and buffer is in scope and bound once, types and lanes agree, and accesses have
 * the rank of their tensor or one flat offset. It says nothing of bounds or of meaning. */
bool tw_func_verify(const TwFunc *func, GError **error);
