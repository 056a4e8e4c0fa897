/* A line is first read as `KIND words… [-> names…]`, with `key=value` anywhere, and then matched
 * with the row of its kind. */
#include "core/language/step-text.h"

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

static bool refuse_shape(const TwStep *step, const TwLocation *where, GError **error) {
  return tw_fail(error, TW_ERROR_INPUT, where, _("write the step as: %s"), step->kind->syntax);
}

/* A word is tokens with no space between them, such as `C.io` or `-1.5`. */
static bool read_word(StepReader *reader, const TwStep *step, bool may_be_quoted, TwWord *word) {
  const TwToken *first = reader->next;
  TwLocation where = locate(reader, first, first);
  if (first->kind == TW_TOKEN_FAULT)
    return tw_fail(reader->error, TW_ERROR_INPUT, &where, "%s", first->text);
  if (first->kind == TW_TOKEN_STRING && may_be_quoted && !strpbrk(first->text, "\"\n")) {
    *word = (TwWord){tw_arena_strdup(reader->arena, reader->next++->text), .where = where};
    return true;
  }
  if (!is_in_word(first))
    return step->kind ? refuse_shape(step, &where, reader->error)
                      : tw_fail(reader->error, TW_ERROR_INPUT, &where,
                                _("a step starts with its name, such as split or reorder"));
  const TwToken *last = first;
  while (is_in_word(last + 1) && last[1].start == last->end)
    last++;
  reader->next = last + 1;
  *word = (TwWord){
      tw_arena_printf(reader->arena, "%.*s", last->end - first->start, reader->line + first->start),
      .where = locate(reader, first, last)};
  return true;
}

static const TwStepKind *find_kind(StepReader *reader, const TwWord *word) {
  const TwStepKind *kind = tw_step_kind_find(word->text);
  if (kind)
    return kind;
  TwStrings names = {0};
  for (TwStepId id = 0; id < TW_STEP_KIND_COUNT; id++)
    tw_append(reader->arena, &names, tw_step_kind(id)->name);
  g_autofree char *hint = tw_suggest_names(word->text, names);
  tw_fail(reader->error, TW_ERROR_INPUT, &word->where, _("there is no step %s.%s"), word->text,
          hint);
  return NULL;
}

static bool read_option(StepReader *reader, TwStep *step, TwWord key) {
  TwOption option = {.key = key};
  if (tw_step_find_option(step, key.text))
    return tw_fail(reader->error, TW_ERROR_INPUT, &key.where, _("%s is given twice"), key.text);
  if (!read_word(reader, step, true, &option.value))
    return false;
  tw_append(reader->arena, &step->options, option);
  return true;
}

static TwStep *read_step(TwArena *arena, const char *line, const TwLocation *where,
                         GError **error) {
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

static bool match_options(TwStep *step, GError **error) {
  for (TwOption *option = step->options.at; option < step->options.at + step->options.count;
       option++)
    if (!(option->value.parameter = tw_step_kind_find_option(step->kind, option->key.text)))
      return tw_fail(error, TW_ERROR_INPUT, &option->key.where,
                     _("%s has no option %s. Write it as: %s"), step->kind->name, option->key.text,
                     step->kind->syntax);
  return true;
}

static bool is_arrow(const TwStepParameter *parameter) {
  return g_str_equal(parameter->label, "->");
}

static void accept_word(TwArena *arena, TwStep *step, TwWord word,
                        const TwStepParameter *parameter) {
  word.parameter = parameter;
  if (parameter->kind != TW_WORD_KEYWORD)
    tw_append(arena, &step->words, word);
}

/* Gives each word its parameter, drops the keywords, and moves the names to the words. */
static bool match_words(TwArena *arena, TwStep *step, GError **error) {
  TwWords given = step->words;
  int names = 0, next = 0;
  const TwStepParameter *each;
  for (each = step->kind->parameters; each->label; each++)
    names += tw_parameter_is_new_name(each);
  if (names != step->names.count)
    return refuse_shape(step, &step->where, error);
  step->words = (TwWords){0};
  for (each = step->kind->parameters; each->label && !each->key && !is_arrow(each); each++) {
    if (each->other_key && tw_step_find_option(step, each->other_key))
      continue;
    if (next == given.count)
      return refuse_shape(step, &step->where, error);
    if (each->kind == TW_WORD_KEYWORD && !g_str_equal(each->label, given.at[next].text))
      return refuse_shape(step, &given.at[next].where, error);
    do
      accept_word(arena, step, given.at[next++], each);
    while (each->repeats && next < given.count);
  }
  for (int i = 0; i < names; i++)
    accept_word(arena, step, step->names.at[i], ++each);
  return next == given.count || refuse_shape(step, &given.at[next].where, error);
}

static TwStep *match_row(TwArena *arena, TwStep *step, GError **error) {
  return step && match_words(arena, step, error) && match_options(step, error)
             ? tw_step_interpret(arena, step)
             : NULL;
}

TwStep *tw_step_parse(TwArena *arena, const char *line, const TwLocation *where, GError **error) {
  return match_row(arena, read_step(arena, line, where, error), error);
}

TwStep *tw_step_parse_pass(TwArena *arena, const char *text, GError **error) {
  TwStep *step = read_step(arena, tw_arena_printf(arena, "pass %s", text), NULL, error);
  if (!step || step->words.count == 1)
    return match_row(arena, step, error);
  tw_fail(error, TW_ERROR_INPUT, &step->where, _("write %s"), step->kind->syntax);
  return NULL;
}

static void append_option(GString *out, const TwOption *option) {
  const char *value = option->value.text;
  size_t plain = strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.+-");
  const char *quote = plain == 0 || value[plain] ? "\"" : "";
  g_string_append_printf(out, " %s=%s%s%s", option->key.text, quote, value, quote);
}

char *tw_step_format(const TwStep *step) {
  GString *out = g_string_new(step->kind->name);
  for (const TwStepParameter *each = step->kind->parameters; each->label; each++) {
    if (each->kind == TW_WORD_KEYWORD)
      g_string_append_printf(out, " %s", each->label);
    for (int i = 0; i < step->words.count; i++)
      if (step->words.at[i].parameter == each)
        g_string_append_printf(out, " %s", step->words.at[i].text);
    for (int i = 0; i < step->options.count; i++)
      if (step->options.at[i].value.parameter == each)
        append_option(out, &step->options.at[i]);
  }
  return g_string_free(out, FALSE);
}

char *tw_step_format_options(const TwStep *step) {
  GString *out = g_string_new(NULL);
  for (int i = 0; i < step->options.count; i++)
    append_option(out, &step->options.at[i]);
  return g_strchug(g_string_free(out, FALSE));
}

const char *tw_steps_format(TwArena *arena, TwSteps steps) {
  g_autoptr(GString) out = g_string_new(NULL);
  for (int i = 0; i < steps.count; i++) {
    g_autofree char *line = tw_step_format(steps.at[i]);
    g_string_append_printf(out, "%s%s", i > 0 ? "\n" : "", line);
  }
  return tw_arena_strdup(arena, out->str);
}

void tw_error_offer(GError **error, const char *label, TwSteps steps) {
  g_autoptr(TwArena) arena = tw_arena_new();
  tw_error_add_fix(error, label, tw_steps_format(arena, steps));
}

TwExpectation tw_step_expect(TwArena *arena, const char *typed) {
  TwExpectation expected = {0};
  for (const char *space; (space = strchr(typed + expected.start, ' '));) {
    int length = (int)(space - typed) - expected.start;
    if (length > 0)
      tw_append(arena, &expected.words, tw_arena_printf(arena, "%.*s", length, space - length));
    expected.start += length + 1;
  }
  if (expected.words.count == 0 || !(expected.kind = tw_step_kind_find(expected.words.at[0])))
    return expected;
  int position = expected.words.count - 1;
  for (const TwStepParameter *each = expected.kind->parameters; each->label; each++, position--) {
    if (each->key || each->repeats || position == 0)
      tw_append(arena, &expected.parameters, each);
    if (!each->key && expected.parameters.count > 0)
      break;
  }
  return expected;
}
