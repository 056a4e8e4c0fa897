/* The C through which the driver calls exported functions. */
#pragma once

#include "codegen/emit/emit.h"

/* Defines the two functions of child/protocol.h, for the exports of `code` in order. */
char *tw_write_entry(const TwCode *code);
