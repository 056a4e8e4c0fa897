/* What a piece of C text names. */
#pragma once

#include <stdbool.h>

/* Whether C text has the identifier, outside its comments and strings. `text` may be NULL. */
bool tw_c_text_mentions(const char *text, const char *name);
