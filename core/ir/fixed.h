/* The sizes and scalars that passes have fixed, which a function records among its attributes. */
#pragma once

#include "core/ir/stmt.h"

/* No name in the language has a point, so these attributes are never the user's. */
#define TW_FIXED_PREFIX "fixed."

/* Whether a pass fixed `var`, a size or scalar of the function's kernel, and at what. A check must
 * give the interpreter that value, and vary only the others. */
bool tw_func_get_fixed(const TwFunc *func, const TwVar *var, TwValue *value);
/* An expression of the function's kernel, with the values of all that passes have fixed. */
const TwExpr *tw_func_put_fixed(TwArena *arena, const TwFunc *func, const TwExpr *expr);
/* What the function tests on entry: its assumptions, and those of its kernel about scalars. */
TwExprs tw_func_list_entry_tests(TwArena *arena, const TwFunc *func);
