/* Whatever a refusal advises must work: its fixes, and the change that its message names. */
#include "core/advice/advice.h"
#include "tests/property/random-kernel.h"
#include "tests/property/random-steps.h"
#include "tests/support/support.h"

enum { RANDOM_KERNELS = 100, DRAWS = 24, MOST_STEPS = 5 };

typedef struct {
  int refusals;
  int fixes;
  int ways_out;
} Tally;

/* A fix ends with the refused step, or with one of its kind, or else places or copies its subject.
 */
static void check_fix(const TwSchedule *schedule, const char *line, const TwFix *fix) {
  g_autofree char *steps = g_strjoinv("\n", fix->steps);
  g_autoptr(TwSchedule) fixed = tw_schedule_apply_text(schedule, steps, NULL);
  if (!fixed)
    g_error("the fix of `%s` is refused:\n%s", line, steps);
  g_auto(GStrv) refused = g_strsplit_set(line, " .", -1);
  bool is_relevant =
      g_str_has_prefix(line, "compute_after") || g_str_has_prefix(line, "compute_with");
  for (char **step = fix->steps; *step; step++) {
    g_auto(GStrv) words = g_strsplit_set(*step, " .", -1);
    is_relevant |= g_str_equal(words[0], refused[0]) || g_str_equal(words[1], refused[1]);
  }
  if (!is_relevant)
    g_error("the fix of `%s` is about something else:\n%s", line, steps);
}

/* Does to the text of the schedule what the message says. */
static bool check_way_out(const TwSchedule *schedule, const char *line, const char *message) {
  g_autoptr(GRegex) pattern =
      g_regex_new("It is accepted (with tail=guard in|before|without) step (\\d+)", 0, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(pattern, message, 0, &match))
    return false;
  g_autofree char *way = g_match_info_fetch(match, 1);
  g_autofree char *number = g_match_info_fetch(match, 2);
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++) {
    g_autofree char *step = tw_step_format(tw_schedule_get_step(schedule, i));
    if (i + 1 != g_ascii_strtoll(number, NULL, 10))
      g_string_append_printf(text, "%s\n", step);
    else if (g_str_equal(way, "before"))
      g_string_append_printf(text, "%s\n%s\n", line, step);
    else if (!g_str_equal(way, "without"))
      g_string_append_printf(text, "%.*s\n", (int)(strstr(step, " tail=") - step), step);
  }
  if (!g_str_equal(way, "before"))
    g_string_append(text, line);
  while (tw_schedule_get_parent(schedule))
    schedule = tw_schedule_get_parent(schedule);
  g_autoptr(TwSchedule) changed = tw_schedule_apply_text(schedule, text->str, NULL);
  if (!changed)
    g_error("%s\nbut this is refused:\n%s", message, text->str);
  return true;
}

static void check_refusal(const TwSchedule *schedule, const char *line, const GError *error,
                          Tally *tally) {
  /* Advice in the message itself has not been tried. */
  if (g_regex_match_simple("; (use|split|place|keep|reorder|move|store|compute|put|take|inline) ",
                           error->message, 0, 0))
    g_error("`%s` gets advice in prose: %s", line, error->message);
  for (int i = 0; i < tw_error_count_fixes(error); i++)
    check_fix(schedule, line, tw_error_get_fix(error, i));
  tally->refusals++;
  tally->fixes += tw_error_count_fixes(error);
  tally->ways_out += check_way_out(schedule, line, error->message);
}

static void draw_steps(const TwSchedule *start, GRand *random, Tally *tally) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule = tw_schedule_ref(start);
  for (int i = 0; i < DRAWS; i++) {
    const char *drawn = tw_random_step(arena, random, schedule);
    g_auto(GStrv) lines = g_strsplit(drawn ? drawn : "", "\n", -1);
    for (char **line = lines; *line; line++) {
      g_autoptr(GError) error = NULL;
      TwSchedule *next = tw_schedule_apply_advised(schedule, *line, NULL, &error);
      if (!next) {
        check_refusal(schedule, *line, error, tally);
        break;
      }
      tw_schedule_unref(schedule);
      schedule = next;
    }
    if (tw_schedule_count_steps(schedule) > MOST_STEPS) { /* long ones are slow to replay */
      tw_schedule_unref(schedule);
      schedule = tw_schedule_ref(start);
    }
  }
}

static void assert_advised_often(Tally tally) {
  g_test_message("%d refusals, %d fixes, %d ways out", tally.refusals, tally.fixes, tally.ways_out);
  g_assert_cmpint(tally.fixes, >, tally.refusals / 4);
  g_assert_cmpint(tally.ways_out, >, tally.refusals / 50);
}

static void test_usual_kernels(void) {
  g_autofree char *path = tw_test_path("tests/schedule/kernels.tw");
  g_autoptr(TwProgram) program = tw_program_load(path, NULL);
  Tally tally = {0};
  for (int i = 0; i < program->kernels.count; i++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(i);
    g_autoptr(TwSchedule) start = tw_schedule_new(program, program->kernels.at[i], NULL);
    draw_steps(start, random, &tally);
  }
  assert_advised_often(tally);
}

static void test_random_kernels(void) {
  Tally tally = {0};
  for (guint32 seed = 1; seed <= RANDOM_KERNELS; seed++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    TwDraft draft = tw_random_kernel(arena, random, "k");
    g_autofree char *text = tw_draft_to_text(&draft);
    g_autoptr(TwProgram) program = tw_program_parse(text, "k.tw", NULL);
    if (!program) /* its bounds take more than the limit of work */
      continue;
    g_autoptr(TwSchedule) start = tw_schedule_new(program, program->kernels.at[0], NULL);
    g_test_message("seed %u", seed);
    draw_steps(start, random, &tally);
  }
  assert_advised_often(tally);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/refusals/usual-kernels", test_usual_kernels);
  if (g_test_slow())
    g_test_add_func("/refusals/random-kernels", test_random_kernels);
  return g_test_run();
}
