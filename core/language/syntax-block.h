/* What the grammars of all blocks share. */
#pragma once

#include "core/language/syntax.h"

typedef struct {
  TwCursor *cursor;
  TwArena *lasting;
  const char *path;
} TwParser;

/* Reads one statement into `block`. */
typedef bool (*TwStatementParser)(TwParser *parser, void *block);

#define TW_PARSER_FAIL(parser, token, ...)                                                         \
  tw_fail((parser)->cursor->error, TW_ERROR_INPUT, &(token)->where, __VA_ARGS__)

bool tw_parser_check_count(TwParser *parser, int count);
bool tw_token_ends_statement(const TwToken *token);
bool tw_parser_end_statement(TwParser *parser);
/* In a list that the end of the statement closes. */
bool tw_parser_has_more(TwParser *parser);
bool tw_parse_block(TwParser *parser, TwStatementParser parse_statement, void *block);
/* Fails at a token that is none of `keywords`, a list that ends in NULL. */
bool tw_parser_fail_keyword(TwParser *parser, const char *const *keywords, const char *wanted);
bool tw_parse_count(TwParser *parser, int64_t *count);
bool tw_parse_alignment(TwParser *parser, int *align);
/* After its keyword. */
bool tw_parse_c_text(TwParser *parser, const char **text);
const TwToken *tw_parser_take_file_name(TwParser *parser);
