/* What a function carries by name: parameters, attributes and notes. */
#pragma once

#include "core/ir/stmt.h"

bool tw_strings_contain(TwStrings strings, const char *wanted);

/* The size or scalar of that name among the parameters, or NULL. */
const TwVar *tw_func_find_var(const TwFunc *func, const char *name);
bool tw_func_takes_tensor(const TwFunc *func, const TwTensor *tensor);
/* The value of an attribute as text, or NULL. */
const char *tw_func_get_attr(const TwFunc *func, const char *name);
/* A copy in `arena` that has `attr`, in place of any of the same name. */
const TwFunc *tw_func_set_attr(TwArena *arena, const TwFunc *func, TwAttr attr);
/* A copy in `arena` that has `note`, unless it has it already. */
const TwFunc *tw_func_add_note(TwArena *arena, const TwFunc *func, const char *note);
