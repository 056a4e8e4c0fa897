/* The small static functions that give C the language's arithmetic. */
#pragma once

#include "codegen/emit/unit.h"
#include "core/ir/expr.h"

bool tw_has_helper(TwUnit *unit, const char *name, TwType type, int lanes);

/* Each defines a helper, with all that it calls, and returns its name. See templates.h. */
const char *tw_helper(TwUnit *unit, const char *name, TwType type, int lanes);
/* For the helpers that convert `from` to `type`. */
const char *tw_conversion_helper(TwUnit *unit, const char *name, TwType from, TwType type,
                                 int lanes);
/* For a TW_OP_INSTRUCTION. */
const char *tw_instruction_helper(TwUnit *unit, const TwExpr *instruction);
/* For a change in the width of integers; NULL unless the target does that at once. */
const char *tw_resize_helper(TwUnit *unit, TwType from, TwType type, int lanes);
/* For those that have no type. */
const char *tw_plain_helper(TwUnit *unit, const char *name);
