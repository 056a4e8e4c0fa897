/* The names that C, C++ and the C library own. */
#pragma once

#include "core/language/c-words.h"

#include <stdbool.h>

bool tw_c_name_is_keyword(const char *name); /* of C itself */
/* Whether no variable may have it: a keyword, a macro, a type, or what the emitted code calls. */
bool tw_c_name_is_reserved(const char *name);
/* Whether a header is at all likely to define it. None defines `i` or `x0`. */
bool tw_c_name_may_be_macro(const char *name);
/* Whether the emitted attributes and pragmas hold it, so that it must not become a macro. */
bool tw_c_name_is_annotation(const char *name);
/* Whether ISO C, POSIX, glibc or a compiler has it, so that it cannot be defined at file scope. */
bool tw_c_name_is_library(const char *name);
/* Whether <math.h> declares it as a function. */
bool tw_c_name_is_math(const char *name);
/* Whether <stdio.h>, <stdlib.h> or <string.h> does. */
bool tw_c_name_is_common(const char *name);
