/* Compilers limit the nesting of brackets: clang to 256, and ISO C promises only 63. So a part of
 * an expression that nests deeply becomes a function of its own. Unlike a variable, that may stand
 * anywhere, and is still evaluated only if the selects around it choose it. */
#pragma once

#include "codegen/emit/fragment.h"

/* `value`, or a call that computes it. Every operation passes through here, and is counted. */
TwFragment tw_c_result(TwUnit *unit, TwFragment value, TwType type, int lanes);
