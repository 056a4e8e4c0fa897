#include "tests/support/support.h"

TwSchedule *tw_test_apply_lines(const TwProgram *program, const TwKernel *kernel, TwStepLines steps,
                                GError **error) {
  TwSchedule *result = tw_schedule_new(program, kernel, error);
  for (int i = 0; result && i < steps.count; i++) {
    g_autoptr(TwSchedule) before = result;
    const TwLocation *where = &steps.at[i].where;
    result = tw_schedule_apply(before, steps.at[i].text, where->line ? where : NULL, error);
  }
  return result;
}

TwSchedule *tw_test_try_schedule(const char *text, GError **error) {
  g_autoptr(TwProgram) program = tw_program_parse(text, "test.tw", error);
  if (!program)
    return NULL;
  g_assert_cmpint(program->kernels.count, >, 0);
  const TwKernel *kernel = program->kernels.at[0];
  const TwScript *script = tw_program_find_script(program, kernel, NULL);
  return tw_test_apply_lines(program, script ? script->kernel : kernel,
                             script ? script->steps : (TwStepLines){0}, error);
}

TwSchedule *tw_test_schedule(const char *text) {
  g_autoptr(GError) error = NULL;
  TwSchedule *schedule = tw_test_try_schedule(text, &error);
  tw_test_assert_no_error(error);
  return schedule;
}
