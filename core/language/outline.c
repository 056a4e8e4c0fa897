#include "core/language/outline.h"

TwFileOutline tw_outline_file(TwArena *arena, const TwToken *tokens) {
  TwFileOutline outline = {0};
  int depth = 0;
  for (const TwToken *token = tokens; token->kind != TW_TOKEN_END; token++) {
    depth += tw_token_is(token, "{") - tw_token_is(token, "}");
    if (depth != 0 ||
        (token > tokens && token[-1].kind != TW_TOKEN_LINE_END && !tw_token_is(token - 1, "}")))
      continue;
    if (tw_token_is(token, "import") && token[1].kind == TW_TOKEN_STRING)
      tw_append(arena, &outline.imports, token + 1);
    if (tw_token_is(token, "fn") && token[1].kind == TW_TOKEN_NAME)
      tw_append(arena, &outline.functions, token + 1);
  }
  return outline;
}
