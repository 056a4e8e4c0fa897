#include "core/language/step.h"

#include "core/base/limits.h"

const char *tw_place_format(TwArena *arena, TwPlace place) {
  return place.loop ? tw_arena_printf(arena, "%s.%s", place.stage, place.loop) : "root";
}

static TwPlace parse_loop(TwArena *arena, const char *text, const char *own_stage) {
  const char *dot = strchr(text, '.');
  return dot ? tw_loop(tw_arena_printf(arena, "%.*s", (int)(dot - text), text), dot + 1)
             : tw_loop(own_stage, text);
}

static TwPlace parse_place(TwArena *arena, const char *text) {
  return g_str_equal(text, "root") ? TW_ROOT : parse_loop(arena, text, NULL);
}

bool tw_place_equal(TwPlace a, TwPlace b) {
  return g_strcmp0(a.loop, b.loop) == 0 && (!a.loop || g_strcmp0(a.stage, b.stage) == 0);
}

static void interpret_word(TwArena *arena, const TwStep *step, TwWord *word) {
  const TwStepParameter *parameter = word->parameter;
  const char *own_stage = parameter->is_own ? step->words.at[0].place.stage : NULL;
  word->number = -1;
  switch (parameter->kind) {
  case TW_WORD_STAGE:
  case TW_WORD_TENSOR:
  case TW_WORD_NEW_STAGE: word->place = tw_loop(word->text, NULL); break;
  case TW_WORD_LOOP:
  case TW_WORD_OWN_LOOP: word->place = parse_loop(arena, word->text, own_stage); break;
  case TW_WORD_PLACE: word->place = parse_place(arena, word->text); break;
  case TW_WORD_AXIS:
  case TW_WORD_NEW_LOOP: word->place = tw_loop(step->words.at[0].place.stage, word->text); break;
  case TW_WORD_COUNT:
    if (!g_ascii_string_to_signed(word->text, 10, !g_str_equal(word->text, "0"),
                                  TW_MAX_SPLIT_FACTOR, &word->number, NULL))
      word->number = -1;
    break;
  case TW_WORD_SLOPE:
    if (!g_ascii_string_to_signed(word->text, 10, -TW_MAX_SKEW_FACTOR, TW_MAX_SKEW_FACTOR,
                                  &word->number, NULL))
      word->number = 0;
    break;
  case TW_WORD_CHOICE:
    for (int i = 0; parameter->choices[i]; i++)
      if (g_str_equal(parameter->choices[i], word->text))
        word->number = i;
    break;
  case TW_WORD_KEYWORD:
  case TW_WORD_INTRINSIC:
  case TW_WORD_MEMORY:
  case TW_WORD_TEXT: break;
  }
}

TwStep *tw_step_interpret(TwArena *arena, TwStep *step) {
  int names = 0;
  for (int i = 0; i < step->words.count; i++) {
    interpret_word(arena, step, &step->words.at[i]);
    names += tw_parameter_is_new_name(step->words.at[i].parameter);
  }
  for (int i = 0; i < step->options.count; i++)
    interpret_word(arena, step, &step->options.at[i].value);
  step->names = (TwWords){.at = step->words.at + step->words.count - names, .count = names};
  return step;
}

TwStepArgument tw_argument_name(const char *name) {
  return (TwStepArgument){TW_GIVEN_NAME, .name = name};
}

TwStepArgument tw_argument_names(TwStrings names) {
  return (TwStepArgument){TW_GIVEN_NAMES, .names = names};
}

TwStepArgument tw_argument_place(TwPlace place) {
  return (TwStepArgument){TW_GIVEN_PLACE, .place = place};
}

TwStepArgument tw_argument_number(int64_t number) {
  return (TwStepArgument){TW_GIVEN_NUMBER, .number = number};
}

TwStepArgument tw_argument_parts(TwParts parts) {
  return (TwStepArgument){TW_GIVEN_PARTS, .number = parts.count};
}

/* Its text is NULL for an option that is left out. */
static TwWord spell(TwArena *arena, const TwStepParameter *parameter, TwStepArgument value) {
  TwWord word = {.parameter = parameter};
  TwWordKind kind = parameter->kind;
  if (value.type == TW_GIVEN_NAME) {
    g_assert(!value.name ||
             !(kind == TW_WORD_COUNT || kind == TW_WORD_SLOPE || kind == TW_WORD_CHOICE ||
               kind == TW_WORD_PLACE || (kind == TW_WORD_LOOP && !parameter->is_own)));
    word.text = tw_arena_strdup(arena, value.name);
  } else if (value.type == TW_GIVEN_PLACE) {
    g_assert(kind == TW_WORD_PLACE ||
             (value.place.loop && (kind == TW_WORD_LOOP || kind == TW_WORD_OWN_LOOP)));
    word.text = tw_place_format(arena, value.place);
  } else if (kind == TW_WORD_CHOICE) {
    g_assert(value.type == TW_GIVEN_NUMBER);
    word.text = value.number > 0 ? parameter->choices[value.number] : NULL;
  } else {
    g_assert((kind == TW_WORD_COUNT || kind == TW_WORD_SLOPE) && value.type != TW_GIVEN_NAMES);
    word.text = tw_arena_printf(arena, "%" G_GINT64_FORMAT, value.number);
  }
  g_assert(word.text || parameter->key);
  return word;
}

static void add_option(TwArena *arena, TwStep *step, const char *key, TwWord value) {
  g_assert(key);
  if (value.text)
    tw_append(arena, &step->options, (TwOption){{.text = tw_arena_strdup(arena, key)}, value});
}

const TwStep *tw_step_build(TwArena *arena, TwStepId id, const TwStepArgument *argument) {
  TwStep *step = tw_new(arena, TwStep);
  step->kind = tw_step_kind(id);
  for (const TwStepParameter *each = step->kind->parameters; each->label; each++) {
    if (each->kind == TW_WORD_KEYWORD || (each->key && each->repeats))
      continue;
    g_assert(each->repeats == (argument->type == TW_GIVEN_NAMES));
    if (each->key || argument->type == TW_GIVEN_PARTS)
      add_option(arena, step, each->key ? each->key : each->other_key,
                 spell(arena, each, *argument));
    else if (!each->repeats)
      tw_append(arena, &step->words, spell(arena, each, *argument));
    for (int i = 0; i < argument->names.count; i++)
      tw_append(arena, &step->words, spell(arena, each, tw_argument_name(argument->names.at[i])));
    argument++;
  }
  g_assert(argument->type == TW_GIVEN_NAME && !argument->name);
  return tw_step_interpret(arena, step);
}

static TwWord copy_word(TwArena *arena, const TwWord *word, const TwWord *old,
                        TwStepArgument value) {
  if (word != old)
    return (TwWord){tw_arena_strdup(arena, word->text), .parameter = word->parameter};
  /* A loop that was written without its stage stays so. */
  bool is_bare = word->parameter->is_own && word->place.loop == word->text;
  return spell(arena, word->parameter,
               is_bare && value.place.loop ? tw_argument_name(value.place.loop) : value);
}

TwStep *tw_step_replace(TwArena *arena, const TwStep *step, const TwWord *old,
                        TwStepArgument value) {
  TwStep *copy = tw_new(arena, TwStep);
  *copy = (TwStep){step->kind, .number = step->number};
  for (int i = 0; i < step->words.count; i++)
    tw_append(arena, &copy->words, copy_word(arena, &step->words.at[i], old, value));
  for (int i = 0; i < step->options.count; i++)
    add_option(arena, copy, step->options.at[i].key.text,
               copy_word(arena, &step->options.at[i].value, old, value));
  return tw_step_interpret(arena, copy);
}

TwStep *tw_step_copy(TwArena *arena, const TwStep *step) {
  return tw_step_replace(arena, step, NULL, tw_argument_name(NULL));
}

const TwStep *tw_step_replace_option(TwArena *arena, const TwStep *step, const char *key,
                                     TwStepArgument value) {
  const TwStepParameter *parameter = tw_step_kind_find_option(step->kind, key);
  g_assert(parameter && parameter->key);
  TwStep *copy =
      tw_step_replace(arena, step, tw_step_find_option(step, key), tw_argument_name(NULL));
  add_option(arena, copy, key, spell(arena, parameter, value));
  return tw_step_interpret(arena, copy);
}

const TwWord *tw_step_get_word(const TwStep *step, int index) {
  int option = index - step->words.count;
  return option < 0                     ? &step->words.at[index]
         : option < step->options.count ? &step->options.at[option].value
                                        : NULL;
}

const TwWord *tw_step_get(const TwStep *step, TwWordKind kind, int index) {
  const TwWord *word;
  for (int i = 0; (word = tw_step_get_word(step, i)); i++)
    if (word->parameter->kind == kind && index-- == 0)
      break;
  return word;
}

const TwWord *tw_step_find_option(const TwStep *step, const char *key) {
  for (int i = 0; i < step->options.count; i++)
    if (g_str_equal(step->options.at[i].key.text, key))
      return &step->options.at[i].value;
  return NULL;
}

const char *tw_step_get_option(const TwStep *step, const char *key) {
  const TwWord *value = tw_step_find_option(step, key);
  return value ? value->text : NULL;
}
