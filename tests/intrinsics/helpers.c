#include "tests/intrinsics/helpers.h"

#include "codegen/runner/check.h"
#include "core/ir/walk.h"
#include "core/proof/proof.h"

TwSchedule *try_schedule_with(const char *text, const char *steps, GError **error) {
  g_autoptr(TwProgram) program = tw_test_parse(text);
  g_autoptr(TwSchedule) start = tw_schedule_new(program, program->kernels.at[0], error);
  return start ? tw_schedule_apply_text(start, steps, error) : NULL;
}

TwSchedule *schedule_with(const char *text, const char *steps) {
  g_autoptr(GError) error = NULL;
  TwSchedule *schedule = try_schedule_with(text, steps, &error);
  g_assert_no_error(error);
  return schedule;
}

TwStmts list_calls(const TwSchedule *schedule) {
  const TwFunc *func = tw_schedule_get_func(schedule);
  return tw_stmt_list(func->arena, func->body, TW_STMT_CALL);
}

void assert_proved(const TwSchedule *schedule) {
  g_autoptr(TwProof) proof = tw_prove(tw_schedule_get_nest(schedule), (TwBindings){0}, NULL, NULL);
  if (proof->outcome != TW_PROOF_ALL_SIZES)
    g_error("%s", proof->summary);
}

void assert_right(const TwSchedule *schedule, const char *target) {
  assert_proved(schedule);
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = target;
  g_autoptr(GError) error = NULL;
  g_autoptr(TwCheck) check =
      tw_check(schedule, &options, &(TwCheckRequest){.effort = 0.2}, NULL, &error);
  g_assert_no_error(error);
  if (!check->passed)
    g_error("%s", check->summary);
}

void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part))
    g_error("'%s' is not in:\n%s", part, text);
}
