/* The grammar of the blocks that hold C text: targets, memories and impls. Each starts after its
 * keyword. */
#pragma once

#include "core/language/syntax-block.h"

bool tw_parse_target(TwParser *parser, TwFileSyntax *file);
bool tw_parse_memory(TwParser *parser, TwFileSyntax *file);
bool tw_parse_impl(TwParser *parser, TwKernelSyntax *kernel);
