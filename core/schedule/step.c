/* Reads and writes the line of a step. */
#include "core/schedule/step.h"

#include "core/language/lexer.h"

typedef struct {
  TwArena *arena;
  const char *line;
  const TwLocation *where;
  const TwToken *next;
  GError **error;
} StepReader;

static TwLocation locate(const StepReader *reader, const TwToken *first, const TwToken *last) {
  TwLocation where = first->where;
  if (reader->where && first->where.line == 1) {
    where = *reader->where;
    where.column += first->where.column - 1;
  } else if (reader->where) {
    return *reader->where;
  }
  where.length = MAX(last->where.column + last->where.length - first->where.column, 1);
  return where;
}

static bool is_in_word(const TwToken *token) {
  return token->kind == TW_TOKEN_NAME || token->kind == TW_TOKEN_NUMBER ||
         tw_token_is(token, ".") || tw_token_is(token, "-") || tw_token_is(token, "+");
}

static bool is_at_end(const TwToken *token) {
  while (token->kind == TW_TOKEN_LINE_END)
    token++;
  return token->kind == TW_TOKEN_END;
}

/* A word is tokens with no space between them, such as `C.io` or `-1.5`. */
static bool read_word(StepReader *reader, const TwStep *step, bool may_be_quoted, TwWord *word) {
  const TwToken *first = reader->next;
  TwLocation where = locate(reader, first, first);
  if (first->kind == TW_TOKEN_FAULT)
    return tw_fail(reader->error, TW_ERROR_INPUT, &where, "%s", first->text);
  if (first->kind == TW_TOKEN_STRING && may_be_quoted && !strpbrk(first->text, "\"\n")) {
    *word = (TwWord){tw_arena_strdup(reader->arena, reader->next++->text), where};
    return true;
  }
  if (!is_in_word(first))
    return step->kind ? tw_fail(reader->error, TW_ERROR_INPUT, &where, _("write the step as: %s"),
                                step->kind->syntax)
                      : tw_fail(reader->error, TW_ERROR_INPUT, &where,
                                _("a step starts with its name, such as split or reorder"));
  const TwToken *last = first;
  while (is_in_word(last + 1) && last[1].start == last->end)
    last++;
  reader->next = last + 1;
  *word = (TwWord){
      tw_arena_printf(reader->arena, "%.*s", last->end - first->start, reader->line + first->start),
      locate(reader, first, last)};
  return true;
}

static const TwStepKind *find_kind(StepReader *reader, const TwWord *word) {
  int count = 0;
  const TwStepKind *kinds = tw_step_kinds(&count);
  TwStrings names = {0};
  for (int i = 0; i < count; i++) {
    if (g_str_equal(kinds[i].name, word->text))
      return &kinds[i];
    tw_append(reader->arena, &names, kinds[i].name);
  }
  g_autofree char *hint = tw_suggest_names(word->text, names);
  tw_fail(reader->error, TW_ERROR_INPUT, &word->where, _("there is no step %s.%s"), word->text,
          hint);
  return NULL;
}

static bool read_option(StepReader *reader, TwStep *step, TwWord key) {
  TwOption option = {.key = key};
  if (tw_step_get_option(step, key.text))
    return tw_fail(reader->error, TW_ERROR_INPUT, &key.where, _("%s is given twice"), key.text);
  if (!read_word(reader, step, true, &option.value))
    return false;
  tw_append(reader->arena, &step->options, option);
  return true;
}

TwStep *tw_step_parse(TwArena *arena, const char *line, const TwLocation *where, GError **error) {
  g_autoptr(TwArena) scratch = tw_arena_new();
  StepReader reader = {arena, line, where, tw_tokenize(scratch, arena, line, NULL), error};
  TwStep *step = tw_new(arena, TwStep);
  TwWord word;
  if (!read_word(&reader, step, false, &word) || !(step->kind = find_kind(&reader, &word)))
    return NULL;
  const TwToken *first = reader.next - 1;
  TwWords *words = &step->words;
  while (!is_at_end(reader.next)) {
    if (tw_token_is(reader.next, ",")) {
      reader.next++;
    } else if (words == &step->words && tw_token_is(reader.next, "->")) {
      words = &step->names;
      reader.next++;
    } else if (!read_word(&reader, step, false, &word)) {
      return NULL;
    } else if (!tw_token_is(reader.next, "=")) {
      tw_append(arena, words, word);
    } else if (reader.next++, !read_option(&reader, step, word)) {
      return NULL;
    }
  }
  step->where = locate(&reader, first, reader.next - 1);
  return step;
}

static void append_words(GString *out, TwWords words) {
  for (int i = 0; i < words.count; i++)
    g_string_append_printf(out, " %s", words.at[i].text);
}

static void append_option(GString *out, const TwOption *option) {
  const char *value = option->value.text;
  size_t plain = strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.+-");
  const char *quote = plain == 0 || value[plain] ? "\"" : "";
  g_string_append_printf(out, " %s=%s%s%s", option->key.text, quote, value, quote);
}

char *tw_step_format(const TwStep *step) {
  GString *out = g_string_new(step->kind->name);
  append_words(out, step->words);
  /* `parts` stands where a factor would. */
  for (int is_after = 0; is_after < 2; is_after++) {
    if (is_after && step->names.count > 0) {
      g_string_append(out, " ->");
      append_words(out, step->names);
    }
    for (int i = 0; i < step->options.count; i++)
      if (g_str_equal(step->options.at[i].key.text, "parts") != is_after)
        append_option(out, &step->options.at[i]);
  }
  return g_string_free(out, FALSE);
}

const char *tw_step_get_option(const TwStep *step, const char *key) {
  for (int i = 0; i < step->options.count; i++)
    if (g_str_equal(step->options.at[i].key.text, key))
      return step->options.at[i].value.text;
  return NULL;
}
