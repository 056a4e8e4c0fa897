/* The program that tests and times exported functions, with nothing but the C library. */
#pragma once

#include "codegen/emit/emit.h"

/* `chosen` sizes replace samples, by name. The expected values in it come from the interpreter. */
char *tw_write_main(const TwCode *code, TwBindings chosen, GError **error);
