/* Runs scenarios.txt, whose head explains it. */
#include "codegen/runner/child.h"
#include "core/advice/advice.h"
#include "core/ir/print.h"
#include "core/proof/proof.h"
#include "tests/support/support.h"

static const char *const MARKS = "+-!>~";
static const TwProgram *program;

static TwSchedule *start_schedule(const char *kernel_name) {
  g_autoptr(GError) error = NULL;
  TwSchedule *schedule =
      tw_schedule_new(program, tw_program_find_kernel(program, kernel_name, NULL), &error);
  tw_test_assert_no_error(error);
  return schedule;
}

/* The snapshots compare the text. This takes the same way under the sanitizers, in one process. */
static void check_emission(const TwSchedule *schedule) {
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = "avx2";
  TwTarget target = tw_run_options_get_target(&options);
  g_autoptr(GError) error = NULL;
  g_autoptr(TwFunc) func = tw_lower_for_run(schedule, &options, NULL, &error);
  tw_test_assert_no_error(error);
  g_autoptr(TwCode) code = tw_emit_c((const TwFunc *[]){func}, 1, &target, NULL, &error);
  tw_test_assert_no_error(error);
}

static void check_nest(const TwSchedule *schedule, char **expectations) {
  g_autofree char *nest = tw_func_to_text(tw_schedule_get_nest(schedule));
  TwProofOutcome weakest = TW_PROOF_ALL_SIZES;
  for (char **line = expectations; *line && **line; line++) {
    if (**line == '~')
      weakest = TW_PROOF_SOME_SIZES;
    else if ((strstr(nest, *line + 2) != NULL) != (**line == '+') || !strchr("+-", **line))
      g_test_fail_printf("expected `%s` of\n%s", *line, nest);
  }
  g_autoptr(TwProof) proof = tw_prove(tw_schedule_get_nest(schedule), (TwBindings){0}, NULL, NULL);
  if (proof->outcome > weakest)
    g_test_fail_printf("%s\n%s", proof->summary, nest);
}

static void check_refusal(const TwSchedule *before, const GError *error, char **expectations) {
  g_autofree char *text = tw_error_format(error);
  g_assert_nonnull(tw_error_get_location(error));
  if (!*expectations || **expectations != '!')
    g_test_fail_printf("refused: %s", text);
  for (char **line = expectations; *line && **line; line++) {
    bool found = false;
    for (int i = 0; i < tw_error_count_fixes(error); i++)
      found |= g_strv_contains((const char *const *)tw_error_get_fix(error, i)->steps, *line + 2);
    if (**line == '!')
      tw_test_assert_error(error, 0, *line + 2);
    else if (!found)
      g_test_fail_printf("expected `%s` of\n%s", *line, text);
  }
  for (int i = 0; i < tw_error_count_fixes(error); i++) {
    g_autofree char *steps = g_strjoinv("\n", tw_error_get_fix(error, i)->steps);
    g_autoptr(TwSchedule) fixed = tw_schedule_apply_text(before, steps, NULL);
    g_assert_nonnull(fixed);
  }
}

static void run_scenario(const void *text) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  g_autoptr(TwSchedule) schedule = start_schedule(strchr(lines[0], ' ') + 1);
  char **line = lines + 1;
  for (; !strchr(MARKS, **line); line++) {
    g_autoptr(GError) error = NULL;
    g_autofree char *nest_before = tw_func_to_text(tw_schedule_get_nest(schedule));
    TwSchedule *next = tw_schedule_apply_advised(schedule, *line, NULL, &error);
    g_autofree char *nest_after = tw_func_to_text(tw_schedule_get_nest(schedule));
    g_assert_cmpstr(nest_before, ==, nest_after);
    if (!next) {
      check_refusal(schedule, error, line + 1);
      return;
    }
    g_autofree char *formatted =
        tw_step_format(tw_schedule_get_step(next, tw_schedule_count_steps(schedule)));
    g_assert_cmpstr(formatted, ==, *line);
    tw_schedule_unref(schedule);
    schedule = next;
  }
  check_nest(schedule, line);
  check_emission(schedule);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_autofree char *kernels_path = tw_test_path("tests/schedule/kernels.tw");
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProgram) kernels = tw_program_load(kernels_path, &error);
  tw_test_assert_no_error(error);
  program = kernels;
  g_autofree char *path = tw_test_path("tests/schedule/scenarios.txt");
  g_autofree char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_auto(GStrv) scenarios = g_strsplit(text, "\n== ", -1);
  for (char **scenario = scenarios + 1; *scenario; scenario++) {
    g_autofree char *name =
        g_strdup_printf("/schedule/%.*s", (int)strcspn(*scenario, " "), *scenario);
    g_test_add_data_func(name, *scenario, run_scenario);
  }
  return g_test_run();
}
