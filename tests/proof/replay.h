/* Runs a function with waits and setups step by step, to tell without the proof whether it drives
 * its device rightly at some sizes. */
#pragma once

#include "core/ir/stmt.h"

/* NULL, or the first rule that it breaks. A call finishes only when a wait says that it has. */
const char *tw_test_replay(const TwFunc *func, TwBindings sizes);
