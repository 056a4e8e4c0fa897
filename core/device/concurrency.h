/* A queue is counted by one thread, in the order of its calls, and a state is set by one. */
#pragma once

#include "core/ir/stmt.h"

/* Refuses a selected call with a queue in a loop whose iterations run at once, and one with a setup
 * in a parallel loop. */
bool tw_check_calls_in_order(const TwFunc *func, GError **error);
