/* Fixes sizes and scalars. */
#pragma once

#include "core/passes/pass.h"

extern const TwPass tw_specialize_pass;

/* Replaces the parameter `name` with the value that `text` spells, in the body, in shapes and in
 * assumptions, and drops it from the signature. Refuses a value that breaks an assumption. */
const TwFunc *tw_specialize(TwArena *arena, const TwFunc *func, const char *name, const char *text,
                            GError **error);

/* Puts the constant in the place of each size that an assumption such as `n == 64` leaves one
 * value. The signature and the assumptions stay. */
const TwFunc *tw_fold_assumed_sizes(TwArena *arena, const TwFunc *func);

/* Whether a pass fixed `var`, a size or scalar of the function's kernel, and at what. A check must
 * give the interpreter that value, and vary only the others. */
bool tw_func_get_fixed(const TwFunc *func, const TwVar *var, TwValue *value);
/* An expression of the function's kernel, with the values of all that passes have fixed. */
const TwExpr *tw_func_put_fixed(TwArena *arena, const TwFunc *func, const TwExpr *expr);
/* What the function tests on entry: its assumptions, and those of its kernel about scalars. */
TwExprs tw_func_list_entry_tests(TwArena *arena, const TwFunc *func);
