/* What `target` blocks add to a C file. A file has the block of its own target, and that of any
 * other whose impls it calls. */
#pragma once

#include "codegen/emit/unit.h"

/* Records the text and the links of the function's block for `target`, if there is one. */
void tw_add_target_text(TwUnit *unit, const TwFunc *func, const char *target);
/* The text of the clock of the unit's own target, or NULL. */
const char *tw_unit_get_clock(const TwUnit *unit);
/* The preludes of its blocks that define macros, which may name a call's arguments; or NULL. */
const char *tw_join_target_macros(const TwUnit *unit);
