/* The C through which the driver calls exported functions. */
#pragma once

#include "codegen/emit/emit.h"

/* Defines what child/protocol.h asks of each kernel, for the exports of `code` in order. Argument 0
 * holds all the numbers, since each buffer costs a call its own guard pages; the others follow. */
char *tw_write_entry(const TwCode *code);

/* Each of these takes the next number. That of a view is where its first element is in its buffer.
 */
bool tw_c_param_is_number(const TwCParam *param);
bool tw_c_param_is_view(const TwCParam *param);
