/* The names that C, C++ and the C library own. */
#pragma once

#include <stdbool.h>

bool tw_c_name_is_keyword(const char *name); /* of C itself */
/* Whether no variable may have it: a keyword, a macro, a type, or what the emitted code calls. */
bool tw_c_name_is_reserved(const char *name);
/* Whether the C library declares it, so that it may be shadowed but not defined at file scope. */
bool tw_c_name_is_library(const char *name);
/* Whether <math.h> declares it as a function. */
bool tw_c_name_is_math(const char *name);
/* Whether C text has the identifier, outside its comments and strings. `text` may be NULL. */
bool tw_c_text_mentions(const char *text, const char *name);
