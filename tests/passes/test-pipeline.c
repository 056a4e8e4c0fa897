/* Which passes run, where, and what is said when one goes wrong. */
#include "core/passes/pipeline.h"
#include "core/passes/registry.h"
#include "tests/support/support.h"

static const TwFunc *keep(const TwFunc *func, const TwModule *module, TwContext *context,
                          GError **error) {
  return func;
}

static const TwFunc *drop(const TwFunc *func, const TwModule *module, TwContext *context,
                          GError **error) {
  return NULL;
}

static const TwFunc *fail(const TwFunc *func, const TwModule *module, TwContext *context,
                          GError **error) {
  g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, "no luck");
  return NULL;
}

static const TwFunc *strip_loop(const TwFunc *func, const TwModule *module, TwContext *context,
                                GError **error) {
  return tw_func_with_body(context->arena, func, func->body->body);
}

static TwRegistry *make_registry(void) {
  static const TwPass passes[] = {
      {"first", .run = keep, .usage = "limit=8"},
      {"late", .run = keep, .after = "flatten"},
      {"early", .run = keep, .before = "flatten"},
      {"costly", .run = keep, .opt_level = 3},
      {"drop", .run = drop},
      {"fail", .run = fail},
      {"strip_loop", .run = strip_loop},
  };
  TwRegistry *registry = tw_registry_new();
  for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
    g_assert_true(tw_registry_add(registry, &passes[i], NULL, NULL));
  return registry;
}

static void log_pass(const char *pass, const TwModule *module, void *log) {
  g_string_append_printf(log, " %s", pass);
}

/* The steps start on line 5. Returns the names of the passes that ran, each after a space. */
static char *run(const char *steps, TwPassConfig config, GError **error) {
  g_autofree char *text = g_strdup_printf(
      "kernel k(A: f32[n]) -> B {\n B[i < n] = A[i] + 1\n}\nschedule k {\n%s\n}\n", steps);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwRegistry) registry = make_registry();
  GString *log = g_string_new(NULL);
  config.registry = registry;
  config.after_pass = log_pass;
  config.hook_data = log;
  g_autoptr(TwFunc) func = tw_pipeline_lower(schedule, &config, error);
  return g_string_free(log, func == NULL);
}

static void assert_runs(const char *steps, TwPassConfig config, const char *expected) {
  g_autoptr(GError) error = NULL;
  g_autofree char *log = run(steps, config, &error);
  tw_test_assert_no_error(error);
  g_assert_cmpstr(log, ==, expected);
}

static void assert_fails(const char *steps, TwPassConfig config, int line, const char *words) {
  g_autoptr(GError) error = NULL;
  g_assert_null(run(steps, config, &error));
  tw_test_assert_error(error, line, words);
}

#define NAMES(name) ((TwStrings){.at = (const char *[]){name}, .count = 1})
#define FIRST " synchronize"
#define ESSENTIAL " separate_tiles skip_unchanged select_intrinsics flatten plan_storage"

static const TwPassConfig level_0 = {.opt_level = 0};

static void test_levels(void) {
  assert_runs("", level_0, FIRST ESSENTIAL);
  assert_runs("pass costly", level_0, FIRST ESSENTIAL);
  assert_runs("pass costly", (TwPassConfig){.required = NAMES("costly")},
              FIRST " costly" ESSENTIAL);
  assert_runs("", (TwPassConfig){.required = NAMES("simplify")}, FIRST " simplify" ESSENTIAL);
  assert_runs("pass simplify", level_0, FIRST " simplify" ESSENTIAL);
  assert_runs("pass costly", (TwPassConfig){3, .stop_after = "simplify"}, FIRST " costly simplify");
}

static void test_places(void) {
  assert_runs(
      "pass late\npass early\npass first", level_0,
      FIRST
      " first separate_tiles skip_unchanged select_intrinsics early flatten late plan_storage");
  assert_runs(
      "pass late\npass first after=flatten\npass early after=late", level_0,
      FIRST
      " separate_tiles skip_unchanged select_intrinsics flatten late early first plan_storage");
  assert_runs("", (TwPassConfig){.added = NAMES("late"), .only_added = true}, " late");
  assert_fails("pass first after=flaten", level_0, 5, "flaten flatten");
  assert_fails("pass first before=synchronize", level_0, 5, "first before synchronize");
  assert_fails("pass flatten before=simplify", level_0, 5, "flatten place");
}

static void test_switching_off(void) {
  const TwPassConfig start = {2, .stop_after = "separate_tiles"};
  assert_runs("", start, FIRST " simplify separate_tiles");
  assert_runs("pass simplify enabled=false", start, FIRST " separate_tiles");
  assert_runs("pass first enabled=false\npass absent enabled=false", level_0, FIRST ESSENTIAL);
  assert_runs("pass first", (TwPassConfig){.disabled = NAMES("first")}, FIRST ESSENTIAL);
  assert_fails("pass flatten enabled=false", level_0, 5, "flatten cannot");
  assert_fails("", (TwPassConfig){.disabled = NAMES("plan_storage")}, 0, "plan_storage cannot");
  assert_fails("", (TwPassConfig){.disabled = NAMES("simplfy")}, 0, "simplfy simplify");
  assert_fails("", (TwPassConfig){.required = NAMES("first"), .disabled = NAMES("first")}, 0,
               "both");
}

static void test_faults_name_their_pass(void) {
  assert_fails("pass first\npass strip_loop", level_0, 6, "strip_loop broke i");
  assert_fails("pass fail", level_0, 5, "fail luck");
  assert_fails("pass drop", level_0, 5, "drop removed k");
  assert_fails("pass absent size=3", level_0, 5, "absent loaded plugin");
  assert_fails("pass first limt=3", level_0, 5, "limt limit");
}

static void test_trace(void) {
  g_autoptr(TwSchedule) schedule =
      tw_test_schedule("kernel k(A: f32[n, 4]) -> B {\n B[i < n] = A[i, 1]\n}\n"
                       "schedule k {\n pass absent after=flatten\n}\n");
  g_autoptr(TwTrace) trace =
      tw_pipeline_trace((TwSchedules){.at = (const TwSchedule *[]){schedule}, .count = 1}, NULL);
  int missing = 0;
  while (trace->runs.at[missing].state != TW_PASS_MISSING)
    missing++;
  const TwPassRun *before = &trace->runs.at[missing - 1];
  g_assert_cmpstr(before->pass.name, ==, "flatten");
  g_assert_true(before->has_changed);
  g_assert_false(trace->runs.at[0].has_changed);
  g_assert_true(tw_trace_get_before(trace, missing) == before->module);
  g_assert_cmpint(trace->runs.at[missing].step, ==, 1);
  g_assert_cmpint(trace->runs.at[missing + 1].state, ==, TW_PASS_PENDING);
  g_assert_null(trace->output);
}

static void test_cancel(void) {
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  g_autoptr(GError) error = NULL;
  g_cancellable_cancel(cancellable);
  g_assert_null(run("", (TwPassConfig){.cancellable = cancellable}, &error));
  g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void test_names_are_checked(void) {
  g_autoptr(TwRegistry) registry = make_registry();
  g_assert_false(tw_registry_add(registry, &(TwPass){"simplify", .run = keep}, NULL, NULL));
  g_assert_false(tw_registry_add(registry, &(TwPass){"two words", .run = keep}, NULL, NULL));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/pipeline/levels", test_levels);
  g_test_add_func("/pipeline/places", test_places);
  g_test_add_func("/pipeline/switching-off", test_switching_off);
  g_test_add_func("/pipeline/faults-name-their-pass", test_faults_name_their_pass);
  g_test_add_func("/pipeline/trace", test_trace);
  g_test_add_func("/pipeline/cancel", test_cancel);
  g_test_add_func("/pipeline/names-are-checked", test_names_are_checked);
  return g_test_run();
}
