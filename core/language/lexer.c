#include "core/language/lexer.h"

#include "core/ir/verify.h"
#include "core/language/limits.h"

typedef struct {
  TwArena *arena;
  TwArena *lasting;
  const char *text;
  const char *at;
  TwLocation where; /* of `at` */
  int brackets;
} Lexer;

static void start_line(Lexer *lexer) {
  size_t length = strcspn(lexer->at, "\n");
  lexer->where.line_text =
      length ? memcpy(tw_arena_alloc(lexer->lasting, length + 1), lexer->at, length) : "";
  lexer->where.line++;
  lexer->where.column = 1;
}

static void advance(Lexer *lexer, const char *to) {
  while (lexer->at < to) {
    char byte = *lexer->at++;
    if (byte == '\n')
      start_line(lexer);
    else if ((byte & 0xC0) != 0x80)
      lexer->where.column++;
  }
}

static void skip_blanks(Lexer *lexer) {
  for (;;) {
    const char *at = lexer->at;
    if (*at == '#')
      advance(lexer, at + strcspn(at, "\n"));
    else if (*at == '\n' ? lexer->brackets > 0 : g_ascii_isspace(*at))
      advance(lexer, at + 1);
    else
      return;
  }
}

static bool is_name_character(char c) {
  return g_ascii_isalnum(c) || c == '_';
}

static const char *skip_number(const char *at) {
  bool is_hex = at[0] == '0' && g_ascii_tolower(at[1]) == 'x';
  while (is_name_character(*at) || *at == '.' ||
         (!is_hex && (*at == '-' || *at == '+') && g_ascii_tolower(at[-1]) == 'e'))
    at++;
  return at;
}

/* Drops blank lines at both ends, blanks at the ends of lines, and the indentation that the lines
 * after the first share. */
static const char *dedent(TwArena *arena, const char *text) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  size_t margin = SIZE_MAX;
  for (int i = 0; lines[i]; i++)
    if (*g_strchomp(lines[i]) && i > 0)
      margin = MIN(margin, strspn(lines[i], " \t"));
  g_autoptr(GString) result = g_string_new(NULL);
  for (int i = 0; lines[i]; i++) {
    if (result->len)
      g_string_append_c(result, '\n');
    if (*lines[i])
      g_string_append(result, i ? lines[i] + margin : g_strchug(lines[i]));
  }
  return tw_arena_strdup(arena, g_strchomp(result->str));
}

static const char *copy_range(TwArena *arena, const char *from, const char *to) {
  return memcpy(tw_arena_alloc(arena, (size_t)(to - from) + 1), from, (size_t)(to - from));
}

static const char *find_plain_spelling(gunichar c) {
  static const struct {
    const char *pasted, *plain;
  } spellings[] = {
      {"“”„‟«»″‘’‚′＂", "\""},
      {"×·∗⋅＊", "*"},
      {"−–—‐‑", "-"},
      {"÷∕", "/"},
      {"≤⩽", "<="},
      {"≥⩾", ">="},
      {"≠", "!="},
      {"→⟶", "->"},
      {"∞", "inf"},
      {"∑Σ", "sum"},
      {"，、", ","},
      {"（", "("},
      {"）", ")"},
      {"：", ":"},
      {"【［", "["},
      {"】］", "]"},
      {"＝", "="},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
    if (g_utf8_strchr(spellings[i].pasted, -1, c))
      return spellings[i].plain;
  return NULL;
}

static const char *explain_character(TwArena *arena, gunichar c) {
  char shown[8] = {0};
  g_unichar_to_utf8(c, shown);
  const char *plain = find_plain_spelling(c);
  if (plain)
    return tw_arena_printf(arena, _("'%s' is not part of the language. Write %s instead."), shown,
                           plain);
  if (c == 0xA0 || c == 0x202F)
    return _("this is a no-break space. Write an ordinary space instead.");
  if (c == 0xFFFD)
    return _("this character is not UTF-8. Save the file as UTF-8.");
  if (g_unichar_isspace(c) || !g_unichar_isprint(c))
    return tw_arena_printf(
        arena, _("this is the invisible character U+%04X. Write an ordinary space instead."), c);
  return tw_arena_printf(
      arena, _("'%s' is allowed only in comments and strings. Names use A to Z, digits and _."),
      shown);
}

/* Each of these fills in the token's kind and text, and returns its end. */

static const char *read_string(Lexer *lexer, TwToken *token) {
  const char *at = lexer->at;
  int quotes = strncmp(at, "\"\"\"", 3) == 0 ? 3 : 1;
  const char *close = quotes == 3 ? strstr(at + 3, "\"\"\"") : at + 1 + strcspn(at + 1, "\"\n");
  if (!close || *close != '"') {
    token->kind = TW_TOKEN_FAULT;
    token->text = quotes == 3 ? _("this text never ends. Close it with \"\"\".")
                              : _("this string does not end on its line. Close it with a straight "
                                  "\", or use \"\"\" for several lines.");
    return at + quotes;
  }
  while (quotes == 3 && close[3] == '"')
    close++;
  token->kind = TW_TOKEN_STRING;
  token->text = copy_range(lexer->arena, at + quotes, close);
  if (quotes == 3)
    token->text = dedent(lexer->arena, token->text);
  return close + quotes;
}

static const char *read_word(Lexer *lexer, TwToken *token) {
  const char *end = lexer->at;
  token->kind = g_ascii_isdigit(*end) || *end == '.' ? TW_TOKEN_NUMBER : TW_TOKEN_NAME;
  if (token->kind == TW_TOKEN_NUMBER)
    end = skip_number(end);
  while (is_name_character(*end))
    end++;
  token->text = copy_range(lexer->arena, lexer->at, end);
  if (end - lexer->at > TW_MAX_NAME_LENGTH) {
    token->kind = TW_TOKEN_FAULT;
    token->text = tw_arena_printf(
        lexer->arena, _("this is longer than the limit of %d characters."), TW_MAX_NAME_LENGTH);
  }
  return end;
}

static const char *read_symbol(Lexer *lexer, TwToken *token) {
  /* Those from other languages are here so that the parser can say what to write. */
  static const char *const pairs[] = {"->", "<=", ">=", "==", "!=", "<<",
                                      ">>", "&&", "||", "**", "//", "+="};
  const char *at = lexer->at, *end = at + 1;
  for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
    if (at[0] == pairs[i][0] && at[1] == pairs[i][1])
      end = at + 2;
  if (*at == '(' || *at == '[')
    lexer->brackets++;
  else if (*at == ')' || *at == ']')
    lexer->brackets = MAX(lexer->brackets - 1, 0);
  else if (*at == '{' || *at == '}')
    lexer->brackets = 0;
  token->kind = *at == '\n' ? TW_TOKEN_LINE_END : TW_TOKEN_SYMBOL;
  token->text = copy_range(lexer->arena, at, end);
  return end;
}

static const char *read_token(Lexer *lexer, TwToken *token) {
  const char *at = lexer->at;
  if (!*at)
    return at;
  if (*at == '"')
    return read_string(lexer, token);
  if (is_name_character(*at) || (*at == '.' && g_ascii_isdigit(at[1])))
    return read_word(lexer, token);
  if (g_ascii_ispunct(*at) || *at == '\n')
    return read_symbol(lexer, token);
  token->kind = TW_TOKEN_FAULT;
  gunichar character = g_utf8_get_char_validated(at, -1);
  bool is_valid = g_unichar_validate(character);
  token->text = explain_character(lexer->arena, is_valid ? character : 0xFFFD);
  return is_valid ? g_utf8_next_char(at) : at + 1;
}

static TwToken next_token(Lexer *lexer) {
  skip_blanks(lexer);
  TwToken token = {TW_TOKEN_END, "", .start = (int)(lexer->at - lexer->text),
                   .where = lexer->where};
  advance(lexer, read_token(lexer, &token));
  token.end = (int)(lexer->at - lexer->text);
  token.where.length =
      lexer->where.line == token.where.line ? lexer->where.column - token.where.column : 1;
  return token;
}

const TwToken *tw_tokenize(TwArena *arena, TwArena *lasting, const char *text, const char *file) {
  Lexer lexer = {arena, lasting, text, text, .where.file = file};
  start_line(&lexer);
  GArray *tokens = g_array_new(false, false, sizeof(TwToken));
  for (TwToken token = {0}; token.kind != TW_TOKEN_END;) {
    token = next_token(&lexer);
    if (tokens->len == TW_MAX_TOKENS) {
      token.kind = TW_TOKEN_FAULT;
      token.text = tw_arena_printf(arena, _("the file has more than the limit of %d tokens."),
                                   TW_MAX_TOKENS);
      g_array_append_val(tokens, token);
      token.kind = TW_TOKEN_END;
    }
    g_array_append_val(tokens, token);
  }
  return tw_arena_adopt(arena, g_array_free(tokens, false), g_free);
}

bool tw_token_is(const TwToken *token, const char *text) {
  return (token->kind == TW_TOKEN_NAME || token->kind == TW_TOKEN_SYMBOL) &&
         token->text[0] == text[0] && g_str_equal(token->text, text);
}

static bool is_reserved(const char *word) {
  static const char *const words[] = {"and", "or",  "not",  "true", "false",
                                      "inf", "nan", "root", NULL};
  TwType type;
  /* The names of the half floats are free, since files of the first release could take them. */
  return g_strv_contains(words, word) || (tw_type_from_name(word, &type) && !tw_type_is_half(type));
}

bool tw_is_name(const char *text) {
  return tw_is_identifier(text) && strlen(text) <= TW_MAX_NAME_LENGTH && !is_reserved(text);
}

bool tw_cursor_accept(TwCursor *cursor, const char *text) {
  if (!tw_token_is(cursor->next, text))
    return false;
  cursor->next++;
  return true;
}

void tw_cursor_skip_lines(TwCursor *cursor) {
  while (cursor->next->kind == TW_TOKEN_LINE_END)
    cursor->next++;
}

static const char *advise_on_foreign_symbol(const TwToken *token) {
  static const struct {
    const char *symbol, *advice;
  } habits[] = {
      {"&&", N_("Write 'and' instead.")},
      {"||", N_("Write 'or' instead.")},
      {"!", N_("Write 'not' instead.")},
      {"**", N_("Write pow(a, b) instead.")},
      {"//", N_("A comment starts with #, and / of integers already rounds down.")},
      {"?", N_("For a choice, write select(condition, a, b).")},
      {"if", N_("For a choice, write select(condition, a, b).")},
      {"+=", N_("A stage is defined once: write = sum(k < K, value) instead.")},
      {";", N_("A line break ends a statement: remove the semicolon.")},
      {"'", N_("Write strings between double quotes.")},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(habits); i++)
    if (tw_token_is(token, habits[i].symbol))
      return _(habits[i].advice);
  return NULL;
}

static bool is_operator(const TwToken *token) {
  return tw_token_is(token, "and") || tw_token_is(token, "or") ||
         (token->kind == TW_TOKEN_SYMBOL && !token->text[1] && strchr("+-*/%&|^", token->text[0]));
}

/* Whether it ends a line after an operator, or is an operator that starts one. */
static bool is_in_broken_line(const TwToken *token) {
  return token->where.line > 1 && (token->kind == TW_TOKEN_LINE_END
                                       ? is_operator(token - 1)
                                       : is_operator(token) && token[-1].kind == TW_TOKEN_LINE_END);
}

bool tw_cursor_fail(TwCursor *cursor, const char *wanted) {
  const TwToken *token = cursor->next;
  if (token->kind == TW_TOKEN_FAULT)
    return tw_fail(cursor->error, TW_ERROR_INPUT, &token->where, "%s", token->text);
  const char *found = token->kind == TW_TOKEN_END        ? _("the end of the file")
                      : token->kind == TW_TOKEN_LINE_END ? _("the end of the line")
                      : token->kind == TW_TOKEN_STRING
                          ? _("a string")
                          : tw_arena_printf(cursor->arena, "'%s'", token->text);
  const char *advice = is_in_broken_line(token)
                           ? _("To go on in the next line, put the value in parentheses.")
                           : advise_on_foreign_symbol(token);
  return tw_fail(cursor->error, TW_ERROR_INPUT, &token->where, _("expected %s, but found %s.%s%s"),
                 wanted, found, advice ? " " : "", advice ? advice : "");
}

bool tw_cursor_expect(TwCursor *cursor, const char *text) {
  return tw_cursor_accept(cursor, text) ||
         tw_cursor_fail(cursor, tw_arena_printf(cursor->arena, "'%s'", text));
}

const TwToken *tw_cursor_take(TwCursor *cursor, TwTokenKind kind, const char *wanted) {
  if (cursor->next->kind == kind)
    return cursor->next++;
  tw_cursor_fail(cursor, wanted);
  return NULL;
}

const TwToken *tw_cursor_take_name(TwCursor *cursor, const char *wanted) {
  const TwToken *name = tw_cursor_take(cursor, TW_TOKEN_NAME, wanted);
  if (name && is_reserved(name->text)) {
    tw_fail(cursor->error, TW_ERROR_INPUT, &name->where,
            _("'%s' is a reserved word, so it cannot be a name."), name->text);
    return NULL;
  }
  return name;
}
