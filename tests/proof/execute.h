/* Runs a loop nest step by step, to tell without the proof whether it is right at some sizes. */
#pragma once

#include "core/ir/stmt.h"

/* NULL if it stays in bounds, has no race, and gives what the interpreter gives; else what is
 * wrong. Claims and roles are ignored. */
const char *tw_test_execute(const TwFunc *func, TwBindings sizes);
