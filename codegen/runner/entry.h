/* The C through which the driver calls exported functions. */
#pragma once

#include "codegen/emit/emit.h"

/* Defines the two functions of child/protocol.h, for the exports of `code` in order. Argument 0
 * holds all the sizes, since each buffer costs a call its own guard pages; the others follow. */
char *tw_write_entry(const TwCode *code);
