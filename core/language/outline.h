/* What must be known of a file before it is parsed: a `fn` hides a built-in function of its name,
 * wherever it stands in the file or in the file's imports. */
#pragma once

#include "core/language/syntax.h"

typedef struct {
  TwTokens imports;
  TwTokens functions; /* their names */
} TwFileOutline;

TwFileOutline tw_outline_file(TwArena *arena, const TwToken *tokens);
