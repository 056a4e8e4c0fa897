#include "core/language/syntax-block.h"

#include "core/base/limits.h"
#include "core/language/limits.h"

bool tw_parser_check_count(TwParser *parser, int count) {
  return count < TW_MAX_DEFINITIONS ||
         tw_fail(parser->cursor->error, TW_ERROR_LIMIT, &parser->cursor->next->where,
                 _("there are more than the limit of %d items here."), TW_MAX_DEFINITIONS);
}

bool tw_token_ends_statement(const TwToken *token) {
  return token->kind == TW_TOKEN_LINE_END || token->kind == TW_TOKEN_END || tw_token_is(token, "}");
}

bool tw_parser_end_statement(TwParser *parser) {
  tw_cursor_accept(parser->cursor, ",");
  return tw_token_ends_statement(parser->cursor->next) ||
         tw_cursor_fail(parser->cursor, _("the end of the line"));
}

bool tw_parser_has_more(TwParser *parser) {
  return tw_cursor_accept(parser->cursor, ",") && !tw_token_ends_statement(parser->cursor->next);
}

bool tw_parse_block(TwParser *parser, TwStatementParser parse_statement, void *block) {
  TwCursor *cursor = parser->cursor;
  tw_cursor_skip_lines(cursor);
  const TwToken *open = cursor->next;
  if (!tw_cursor_expect(cursor, "{"))
    return false;
  for (;;) {
    tw_cursor_skip_lines(cursor);
    if (tw_cursor_accept(cursor, "}"))
      return true;
    if (cursor->next->kind == TW_TOKEN_END)
      return TW_PARSER_FAIL(parser, open, _("this block is never closed. End it with '}'."));
    if (!parse_statement(parser, block))
      return false;
  }
}

bool tw_parser_fail_keyword(TwParser *parser, const char *const *keywords, const char *wanted) {
  const TwToken *token = parser->cursor->next;
  if (token->kind != TW_TOKEN_NAME)
    return tw_cursor_fail(parser->cursor, wanted);
  TwStrings known = {.at = (const char **)keywords, .count = (int)g_strv_length((GStrv)keywords)};
  g_autofree char *nearest = tw_suggest_names(token->text, known);
  return TW_PARSER_FAIL(parser, token, _("expected %s, but found '%s'.%s"), wanted, token->text,
                        nearest);
}

bool tw_parse_count(TwParser *parser, int64_t *count) {
  TwCursor *cursor = parser->cursor;
  uint64_t value;
  if (cursor->next->kind != TW_TOKEN_NUMBER || !tw_read_integer(cursor->next->text, &value) ||
      value > INT64_MAX)
    return tw_cursor_fail(cursor, _("a whole number, 0 or more, that fits i64"));
  cursor->next++;
  *count = (int64_t)value;
  return true;
}

bool tw_parse_alignment(TwParser *parser, int *align) {
  const TwToken *token = parser->cursor->next;
  int64_t bytes = 0;
  if (!tw_parse_count(parser, &bytes))
    return false;
  if (bytes < 1 || bytes > TW_MAX_ALIGNMENT || (bytes & (bytes - 1)))
    return TW_PARSER_FAIL(parser, token,
                          _("an alignment is a power of two, up to the limit of %d bytes."),
                          TW_MAX_ALIGNMENT);
  *align = (int)bytes;
  return true;
}

bool tw_parse_c_text(TwParser *parser, const char **text) {
  const TwToken *keyword = parser->cursor->next - 1;
  if (*text)
    return TW_PARSER_FAIL(parser, keyword, _("'%s' is given twice."), keyword->text);
  const TwToken *string =
      tw_cursor_take(parser->cursor, TW_TOKEN_STRING, _("C text between \"\"\" and \"\"\""));
  if (string)
    *text = tw_arena_strdup(parser->lasting, string->text);
  return string != NULL;
}

const TwToken *tw_parser_take_file_name(TwParser *parser) {
  return tw_cursor_take(parser->cursor, TW_TOKEN_STRING, _("a file name in quotes"));
}
