/* Loops whose bounds come from data. */
#pragma once

#include "core/ir/stmt.h"

/* The variables of the kernel's data ends, appended to `sizes`. The proof takes them as sizes. */
TwVars tw_add_data_ends(TwArena *arena, const TwKernel *kernel, TwVars sizes);
/* A function that is right for all values of those only if `func` is right. It has a store in the
 * place of each `let` of one. NULL if data decides more than which terms a reduction takes. */
const TwFunc *tw_restate_data_ends(TwArena *arena, const TwFunc *func);
