/* The grammar of kernels and intrinsics, and of the definitions of stages and constants. */
#pragma once

#include "core/language/syntax-block.h"

bool tw_parse_definition_into(TwParser *parser, bool is_constant, TwDefinitions *definitions);
bool tw_parse_kernel(TwParser *parser, bool is_intrinsic, TwFileSyntax *file);
