/* Small buffers that can be declared as values, which a C compiler keeps in registers. */
#pragma once

#include "core/ir/stmt.h"

/* Maps each TW_STMT_ALLOC on the stack to the lanes of its accesses, if they all have the same,
 * are at constant multiples of it, and are made by one thread. */
GHashTable *tw_find_register_buffers(const TwStmt *stmt);
