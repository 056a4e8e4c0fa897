/* Records C text in a unit, with what the text asks of the file around it. It is searched, not
 * parsed, so each answer errs on the safe side. Any text may be NULL. */
#pragma once

#include "codegen/emit/unit.h"

void tw_add_user_text(TwUnit *unit, const char *text);
void tw_add_user_prelude(TwUnit *unit, const char *prelude);
/* The prelude of the call's impl, and `text`, which the call runs. */
void tw_add_intrinsic_text(TwUnit *unit, const TwCall *call, const char *text);
/* The functions and variables that C text defines as static. */
TwStrings tw_list_static_names(TwArena *arena, const char *text);
