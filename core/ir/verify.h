/* Whether a function is well formed. */
#pragma once

#include "core/ir/stmt.h"

/* What the passes have established so far. */
typedef enum {
  TW_FORM_NEST = 0,
  TW_FORM_SELECTED = 1 << 0, /* every call has an impl */
  TW_FORM_FLAT = 1 << 1,     /* every access has one offset, and not an index for each dimension */
  TW_FORM_PLANNED = 1 << 2,  /* every buffer has its storage */
} TwForm;

/* Whether `name`, which may be NULL, is spelt as a name of C. */
bool tw_is_identifier(const char *name);

/* Every variable and buffer is in scope and bound once, types and lanes agree, and the function has
 * `form`. It says nothing of bounds or of meaning. */
bool tw_func_verify(const TwFunc *func, TwForm form, GError **error);
