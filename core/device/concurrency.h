/* A queue is counted by one thread, in the order of its calls. */
#pragma once

#include "core/ir/stmt.h"

/* Refuses a call whose impl has a queue, in a loop whose iterations run at once. */
bool tw_check_queues_in_order(const TwFunc *func, GError **error);
