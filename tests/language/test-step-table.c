/* What every row of the table of steps needs. Each failure names the file that lacks something.
 * Elsewhere, the compiler asks for its effect, canvas-gestures for its menu, and property for a way
 * to draw it at random. */
#include "tests/support/support.h"

/* That of TW_ARGUMENTS. */
enum { MOST_ARGUMENTS = 9 };

static const char kernel[] = "kernel k(A: f32[M, K]) -> D {\n"
                             "  C[i < M, j < 8] = sum(k < K, A[i, k])\n"
                             "  D[i < M, j < 8] = C[i, j]\n}\n";

static void require(bool holds, const TwStepKind *kind, const char *rule) {
  if (!holds)
    g_test_fail_printf("the row of %s: %s", kind->name, rule);
}

static void require_in_file(const char *relative, const char *pattern, const char *text,
                            const char *what) {
  g_autofree char *path = tw_test_path(relative);
  g_autofree char *contents = NULL;
  g_assert_true(g_file_get_contents(path, &contents, NULL, NULL));
  g_auto(GStrv) around = g_strsplit(pattern, "NAME", 2);
  g_autofree char *escaped = g_regex_escape_string(text, -1);
  g_autofree char *regex = g_strjoinv(escaped, around);
  if (g_regex_match_simple(regex, contents, G_REGEX_MULTILINE, 0))
    return;
  g_test_message("%s lacks %s: %s", relative, what, text);
  g_test_fail();
}

static TwStepArgument make_argument(const TwStepParameter *parameter, int index) {
  static const char *loops[] = {"j", "i"};
  static const char *const names[MOST_ARGUMENTS] = {"a", "b", "c", "d", "e", "f", "g", "h", "l"};
  switch (parameter->kind) {
  case TW_WORD_STAGE:
  case TW_WORD_TENSOR: return TW_ARGUMENT("C");
  case TW_WORD_LOOP:
  case TW_WORD_PLACE: return TW_ARGUMENT(tw_loop("C", index == 0 ? "i" : "j"));
  case TW_WORD_OWN_LOOP:
  case TW_WORD_AXIS:
    return parameter->repeats ? tw_argument_names((TwStrings){.at = loops, .count = 2})
                              : TW_ARGUMENT("i");
  case TW_WORD_COUNT: return TW_ARGUMENT(2 + index);
  case TW_WORD_SLOPE: return TW_ARGUMENT(-2);
  case TW_WORD_CHOICE: return TW_ARGUMENT(1);
  case TW_WORD_NEW_LOOP:
  case TW_WORD_NEW_STAGE:
  case TW_WORD_INTRINSIC:
  case TW_WORD_MEMORY:
  case TW_WORD_TEXT: return TW_ARGUMENT(names[index]);
  case TW_WORD_KEYWORD: break;
  }
  g_assert_not_reached();
}

/* With every word and option of its row. */
static const TwStep *make_sample(TwArena *arena, const TwStepKind *kind) {
  TwStepArgument arguments[MOST_ARGUMENTS + 1] = {0};
  bool takes_any_key = false;
  int count = 0;
  for (const TwStepParameter *each = kind->parameters; each->label; each++) {
    takes_any_key = each->key && each->repeats;
    if (each->kind == TW_WORD_KEYWORD || takes_any_key)
      continue;
    g_assert_cmpint(count, <, MOST_ARGUMENTS);
    arguments[count] = make_argument(each, count);
    count++;
  }
  const TwStep *step = tw_step_build(arena, kind->id, arguments);
  return takes_any_key ? tw_step_with_option(arena, step, "key", "two words") : step;
}

/* What the parser and the printer take for granted. */
static void test_row(const void *data) {
  const TwStepKind *kind = data;
  require(kind->title && *kind->title, kind, "it has a title");
  require(kind->help && g_str_has_suffix(kind->help, "."), kind, "its help is a sentence");
  require(tw_step_kind_find(kind->name) == kind, kind, "no other row has its name");
  require(!kind->parameters[TW_MAX_PARAMETERS].label, kind, "it keeps to TW_MAX_PARAMETERS");
  bool is_after_arrow = false;
  for (const TwStepParameter *each = kind->parameters; each->label; each++) {
    bool is_last_word = !each[1].label || each[1].key;
    require(is_last_word || !each->key, kind, "options come last");
    require(each->key || is_after_arrow == tw_parameter_is_new_name(each), kind,
            "new names, and no other words, follow the arrow");
    require(!each->repeats || (is_last_word && !is_after_arrow), kind,
            "only the last word repeats, and no new name does");
    require(!each->is_own || each > kind->parameters, kind, "the first word names its stage");
    require((each->kind == TW_WORD_CHOICE) == (each->choices && each->key), kind,
            "a choice is an option, and lists its choices");
    is_after_arrow |= g_str_equal(each->label, "->");
  }
}

static void test_round_trip(const void *kind) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwStep *built = make_sample(arena, kind);
  g_autofree char *line = tw_step_format(built);
  g_autoptr(GError) error = NULL;
  const TwStep *parsed = tw_step_parse(arena, line, NULL, &error);
  tw_test_assert_no_error(error);
  g_assert_true(parsed->kind == kind);
  g_assert_cmpint(parsed->words.count, ==, built->words.count);
  g_assert_cmpint(parsed->names.count, ==, built->names.count);
  g_assert_cmpint(parsed->options.count, ==, built->options.count);
  for (int i = 0; tw_step_get_word(built, i); i++) {
    const TwWord *a = tw_step_get_word(built, i), *b = tw_step_get_word(parsed, i);
    g_assert_true(a->parameter == b->parameter);
    g_assert_cmpstr(a->text, ==, b->text);
    g_assert_cmpstr(a->place.stage, ==, b->place.stage);
    g_assert_cmpstr(a->place.loop, ==, b->place.loop);
    g_assert_cmpint(a->number, ==, b->number);
  }
  g_assert_null(tw_step_parse(arena, built->kind->name, NULL, &error));
  g_assert_true(g_str_has_suffix(error->message, built->kind->syntax));
}

/* Before each word of a line, completion expects the parameter that the parser gives that word. */
static void test_completion(const void *kind) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autofree char *line = tw_step_format(make_sample(arena, kind));
  const TwStep *step = tw_step_parse(arena, line, NULL, NULL);
  for (int i = 0; i < step->words.count + step->options.count; i++) {
    const TwWord *word = tw_step_get_word(step, i);
    const TwWord *first =
        i < step->words.count ? word : &step->options.at[i - step->words.count].key;
    TwExpectation expected =
        tw_step_expect(arena, tw_arena_printf(arena, "%.*s", first->where.column, line));
    g_assert_cmpint(expected.start, ==, first->where.column - 1);
    bool is_expected = false;
    for (int j = 0; j < expected.parameters.count; j++)
      is_expected |= expected.parameters.at[j] == word->parameter;
    g_assert_true(is_expected);
  }
}

/* The sample may be illegal, but its effect must at least look at what it names. */
static void test_effect(const void *kind) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) plain = tw_test_schedule(kernel);
  const TwStep *sample = make_sample(arena, kind);
  const TwWord *subject = &sample->words.at[0];
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) next = tw_schedule_apply_step(plain, sample, &error);
  g_assert_true(!next == !!error);
  if (!subject->place.stage)
    return;
  const TwStep *stray = subject->place.loop
                            ? tw_step_with(arena, sample, subject, tw_loop("Nowhere", "i"))
                            : tw_step_with(arena, sample, subject, "Nowhere");
  g_clear_error(&error);
  g_autoptr(TwSchedule) astray = tw_schedule_apply_step(plain, stray, &error);
  require(!astray && strstr(error->message, "Nowhere"), kind, "its effect refuses an unknown name");
}

static void test_files(const void *data) {
  const TwStepKind *kind = data;
  require_in_file("docs/steps.md", "`NAME [A-Z]", kind->name, "the form and effect of the step");
  for (const TwStepParameter *each = kind->parameters; each->label; each++)
    if (each->other_key || (each->key && !each->repeats))
      require_in_file("docs/steps.md", "\\bNAME=", each->key ? each->key : each->other_key,
                      "the option");

  require_in_file("tests/fuzz/words.dict", "^\"NAME ?\"", kind->name, "the word");
  require_in_file("data/ui/source/tilewright.lang", "\\|NAME\\b", kind->name, "the keyword");
  require_in_file("po/zh_CN.po", "^msgid \"NAME\"\nmsgstr \"[^\"]", kind->title,
                  "a translation of the title");
}

static void test_each_mark_has_a_step(void) {
  for (int mark = TW_LOOP_SERIAL + 1; mark < TW_LOOP_MARK_COUNT; mark++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    g_autoptr(TwSchedule) plain = tw_test_schedule(kernel);
    g_autoptr(TwSchedule) marked = tw_schedule_apply_step(
        plain, tw_step(arena, tw_step_for_mark(mark), tw_loop("D", "j")), NULL);
    g_assert_cmpint(tw_schedule_find_stage(marked, "D")->loops.at[1].mark, ==, mark);
  }
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    GTestDataFunc run;
  } checks[] = {{"row", test_row},
                {"round-trip", test_round_trip},
                {"completion", test_completion},
                {"effect", test_effect},
                {"files", test_files}};
  g_test_init(&argc, &argv, NULL);
  int count;
  const TwStepKind *kinds = tw_step_kinds(&count);
  for (int i = 0; i < count; i++) {
    if (!kinds[i].name)
      g_error("core/language/step-kinds.c lacks a row for TwStepId %d", i);
    for (size_t j = 0; j < G_N_ELEMENTS(checks); j++) {
      g_autofree char *path = g_strdup_printf("/step-table/%s/%s", kinds[i].name, checks[j].name);
      g_test_add_data_func(path, &kinds[i], checks[j].run);
    }
  }
  g_test_add_func("/step-table/marks", test_each_mark_has_a_step);
  return g_test_run();
}
