/* Splits clean text into tokens, and gives the parsers a cursor over them. */
#pragma once

#include "core/base/error.h"

typedef enum {
  TW_TOKEN_NAME,
  TW_TOKEN_NUMBER, /* anything that starts as one; the parser judges it */
  TW_TOKEN_STRING,
  TW_TOKEN_SYMBOL,
  TW_TOKEN_LINE_END, /* never inside ( ) or [ ] */
  TW_TOKEN_FAULT,    /* `text` says what is wrong */
  TW_TOKEN_END,
} TwTokenKind;

typedef struct {
  TwTokenKind kind;
  const char *text; /* a string's is without quotes and shared indentation */
  int start;        /* bytes */
  int end;
  TwLocation where;
} TwToken;

typedef struct {
  TwArena *arena;
  const char *text;
  const TwToken *next;
  int depth;        /* of the expression being read */
  int copied_nodes; /* by chains of comparisons */
  GError **error;
  TwStrings functions; /* the names of the `fn`s that the text can call */
} TwCursor;

/* Never fails: the last token is END. All but the lines of locations, which go in `lasting`, lives
 * in `arena`. */
const TwToken *tw_tokenize(TwArena *arena, TwArena *lasting, const char *text, const char *file);

/* Whether it is the name or symbol `text`. */
bool tw_token_is(const TwToken *token, const char *text);
/* Whether `text` can name something. */
bool tw_is_name(const char *text);

bool tw_cursor_accept(TwCursor *cursor, const char *text);
void tw_cursor_skip_lines(TwCursor *cursor);
/* These fail at the next token. `wanted` completes "expected …". */
bool tw_cursor_fail(TwCursor *cursor, const char *wanted);
bool tw_cursor_expect(TwCursor *cursor, const char *text);
const TwToken *tw_cursor_take(TwCursor *cursor, TwTokenKind kind, const char *wanted);
const TwToken *tw_cursor_take_name(TwCursor *cursor, const char *wanted);
