/* The editor's runs and hints, and what the headline and the list of steps make of their times. */
#include "app/editor/model/outcome.h"
#include "app/editor/model/timeline.h"
#include "app/editor/model/worker.h"
#include "core/document/consent.h"
#include "core/document/files.h"
#include "core/ir/attributes.h"
#include "tests/support/support.h"

#define KERNEL                                                                                     \
  "kernel k(A: f32[N]) -> C {\n  sample N = 4096\n"                                                \
  "  B[i < N] = exp(A[i])\n  C[i < N] = B[i] * B[i]\n}\n"
#define STRIPS "split C.i 8 -> io ii\nunroll C.ii"

typedef struct {
  TwModel *model;
  TwJobs *jobs;
  TwArena *arena;
  TwStrings activities;
} Session;

static void note_activity(Session *session) {
  const char *activity = tw_jobs_get_activity(session->jobs);
  TwStrings *seen = &session->activities;
  if (activity && (seen->count == 0 || !g_str_equal(seen->at[seen->count - 1], activity)))
    tw_append(session->arena, seen, tw_arena_strdup(session->arena, activity));
}

static void load(Session *session, const TwDocument *document) {
  tw_model_load(session->model, document, NULL, true);
}

static void set_up(Session *session, const void *unused) {
  *session = (Session){tw_model_new(), .arena = tw_arena_new()};
  session->jobs = tw_jobs_new(session->model);
  g_signal_connect_swapped(session->jobs, "changed", G_CALLBACK(note_activity), session);
  g_autoptr(TwDocument) document = tw_document_new(KERNEL, NULL);
  load(session, document);
}

static void tear_down(Session *session, const void *unused) {
  g_assert_finalize_object(session->jobs);
  g_assert_finalize_object(session->model);
  while (tw_worker_count_running() > 0)
    g_main_context_iteration(NULL, true);
  tw_arena_unref(session->arena);
}

static void add(Session *session, const char *title, const char *lines) {
  g_assert_true(tw_model_add_entry(session->model, title, lines, NULL));
}

static void record(Session *session, int count, double seconds, bool is_busy) {
  g_autofree char *key = tw_model_make_key(session->model, count);
  tw_record_timing(session->model, key, &(TwTiming){.seconds = seconds, .is_busy = is_busy});
}

/* Goes on until the next run starts. */
static void expect_run(Session *session, const char *activity) {
  int count = session->activities.count;
  while (session->activities.count == count && tw_jobs_is_working(session->jobs))
    g_main_context_iteration(NULL, true);
  g_assert_cmpint(session->activities.count, ==, count + 1);
  g_assert_cmpstr(session->activities.at[count], ==, activity);
}

static TwSchedule *make_candidate(Session *session, const char *lines) {
  return tw_schedule_apply_text(tw_model_get_schedule(session->model), lines, NULL);
}

static void test_entry_is_one_undo(Session *session, const void *unused) {
  add(session, "Strips", STRIPS);
  g_assert_cmpstr(tw_history_get_undo_label(tw_model_get_history(session->model)), ==, "Strips");
  tw_model_view_listed(session->model, 1);
  g_assert_true(tw_model_get_entry(session->model, 0).is_open);
  tw_model_open_entry(session->model, 0, false);
  g_assert_cmpint(tw_model_count_viewed(session->model), ==, 2);
  tw_model_open_entry(session->model, 0, true);
  tw_model_undo(session->model);
  g_assert_cmpint(tw_model_count_viewed(session->model), ==, 0);
  g_assert_false(tw_model_can_undo(session->model));

  g_autoptr(GError) error = NULL;
  g_assert_false(tw_model_add_entry(session->model, NULL, STRIPS "\nunroll C.x", &error));
  g_assert_false(tw_model_can_undo(session->model));
}

static void test_timeline(Session *session, const void *unused) {
  add(session, NULL, STRIPS);
  add(session, NULL, "inline B");
  add(session, NULL, "parallel C.io");
  static const double times[] = {64, 100, 16, 4, 8};
  for (int count = 0; count <= 4; count++)
    record(session, count, times[count], count == 4);
  TwTimeline rows = tw_make_timeline(session->arena, session->model, session->jobs);
  g_assert_cmpint(rows.count, ==, 6);
  g_assert_true(rows.at[2].span.is_hidden && rows.at[2].time.amount == 0);
  g_assert_true(rows.at[1].gain == 4 && rows.at[4].gain == 4 && rows.at[5].gain == 0.5);
  g_assert_true(rows.at[5].is_doubtful && !rows.at[4].is_doubtful);
  g_assert_cmpfloat(rows.at[0].length, ==, 1);
  g_assert_cmpfloat_with_epsilon(1 - rows.at[1].length, rows.at[1].length - rows.at[4].length,
                                 1e-9);

  tw_model_open_entry(session->model, 0, true);
  rows = tw_make_timeline(session->arena, session->model, session->jobs);
  g_assert_true(rows.at[2].gain == 0.64 && rows.at[3].gain == 6.25 && rows.at[4].gain == 4);
}

static TwOutcome assert_outcome(Session *session, const char *title, const char *detail) {
  TwOutcome outcome = tw_describe_outcome(session->arena, session->model, session->jobs);
  g_assert_cmpstr(outcome.title, ==, title);
  g_assert_cmpstr(outcome.detail, ==, detail);
  return outcome;
}

static void test_outcome(Session *session, const void *unused) {
  add(session, NULL, STRIPS);
  assert_outcome(session, "Not timed yet", "Press Run to time this schedule");
  record(session, 2, 2.9e-3, false);
  assert_outcome(session, "2.9 ms", "Nothing to compare it with");
  record(session, 0, 41e-3, false);
  g_assert_cmpstr(assert_outcome(session, "14× faster", "2.9 ms, from 41 ms").caveat, ==,
                  "From an earlier run");
  tw_model_paste_steps(session->model, "unroll C.refused");
  tw_model_catch_up(session->model);
  assert_outcome(session, "14× faster", "2.9 ms, from 41 ms");
  record(session, 2, 40e-3, false);
  assert_outcome(session, "No faster", "40 ms, from 41 ms");
  record(session, 2, 82e-3, true);
  g_assert_cmpstr(assert_outcome(session, "2.0× slower", "82 ms, from 41 ms").caveat, ==,
                  "The machine was busy");
  tw_model_view_listed(session->model, 0);
  assert_outcome(session, "41 ms", "With no schedule");
  tw_model_type_source(session->model, "kernel (");
  tw_model_catch_up(session->model);
  assert_outcome(session, "Not timed", "The text has an error");
}

static const TwHint *wait_for_hint(Session *session) {
  while (!tw_model_get_hints(session->model))
    g_main_context_iteration(NULL, true);
  g_assert_cmpint(tw_model_get_hints(session->model)->count, >, 0);
  return &tw_model_get_hints(session->model)->at[0];
}

static void test_hints(Session *session, const void *unused) {
  const TwHint *hint = wait_for_hint(session);
  tw_model_type_source(session->model, "# Typed.\n" KERNEL);
  g_assert_false(tw_model_take_hint(session->model, hint));
  g_assert_cmpint(tw_model_count_viewed(session->model), ==, 0);

  hint = wait_for_hint(session);
  int count = hint->cure.count;
  g_assert_true(tw_model_take_hint(session->model, hint));
  g_assert_cmpint(tw_model_get_entry(session->model, 0).count, ==, count);
  g_assert_null(tw_model_get_hints(session->model));
}

static void assert_candidate_is_not_run(Session *session) {
  g_autoptr(TwSchedule) candidate = make_candidate(session, "inline B");
  tw_jobs_measure_candidate(session->jobs, candidate);
  while (g_main_context_iteration(NULL, false))
    continue;
  g_assert_cmpint(tw_jobs_get_candidate_times(session->jobs).state, ==, TW_CANDIDATE_UNMEASURED);
  g_assert_cmpint(session->activities.count, ==, 0);
}

static void test_candidate_needs_leave(Session *session, const void *unused) {
  assert_candidate_is_not_run(session);
  tw_jobs_set_automatic(session->jobs, true);
  g_autoptr(TwDocument) foreign =
      tw_document_with_compiler(tw_model_get_document(session->model), "./its-own-cc");
  load(session, foreign);
  assert_candidate_is_not_run(session);
}

static void test_runs(Session *session, const void *unused) {
  TwJobs *jobs = session->jobs;
  tw_jobs_set_automatic(jobs, true);
  add(session, NULL, STRIPS);
  expect_run(session, "Compiling and checking…");
  expect_run(session, "Timing…");
  expect_run(session, "Timing the unscheduled kernel…");
  expect_run(session, "Measuring each stage…");

  /* A candidate goes first, and one that the pointer has left is never timed. */
  g_autoptr(TwSchedule) passed = make_candidate(session, "inline B");
  g_autoptr(TwSchedule) candidate = make_candidate(session, "split B.i 4 -> io ii");
  tw_jobs_measure_candidate(jobs, passed);
  tw_jobs_measure_candidate(jobs, candidate);
  expect_run(session, "Timing the preview…");
  g_assert_cmpint(tw_jobs_get_candidate_times(jobs).state, ==, TW_CANDIDATE_MEASURING);
  expect_run(session, "Measuring each stage…");
  tw_jobs_measure_candidate(jobs, NULL);
  tw_jobs_measure_candidate(jobs, candidate);
  TwCandidateTimes times = tw_jobs_get_candidate_times(jobs);
  g_assert_cmpint(times.state, ==, TW_CANDIDATE_MEASURED);
  g_assert_cmpfloat(times.before, ==, tw_model_find_measurement(session->model, 2)->seconds);
  g_assert_cmpint(tw_model_get_document(session->model)->measurements.count, ==, 2);
  expect_run(session, "Measuring this computer’s peak…");
  g_assert_true(tw_jobs_has_own_shares(jobs));
  g_assert_cmpstr(tw_jobs_get_shares(jobs).at[0].stage, ==, "B");

  /* The drop, however it is spelt, has the candidate's time, and the last shares meanwhile. */
  add(session, NULL, "split  B.i 4 -> io ii");
  expect_run(session, "Compiling and checking…");
  g_assert_true(tw_jobs_get_shares(jobs).count > 0 && !tw_jobs_has_own_shares(jobs));
  while (!tw_jobs_get_check(jobs))
    g_main_context_iteration(NULL, true);
  g_assert_cmpfloat(tw_model_find_measurement(session->model, 3)->seconds, ==, times.after);

  tw_model_undo(session->model);
  g_assert_true(tw_jobs_has_own_shares(jobs));
  add(session, NULL, "inline B");
  g_assert_cmpint(tw_jobs_get_shares(jobs).count, ==, 0);
  g_assert_null(tw_model_find_measurement(session->model, 3));
}

/* Each element of C needs all of B, so the interpreter cannot take a cheap sample. */
static void test_slow_check_goes_last(Session *session, const void *unused) {
  g_autoptr(TwDocument) document = tw_document_new("kernel k(A: f32[N]) -> C {\n  sample N = 2000\n"
                                                   "  B[i < N] = sum(j < N, A[j] * A[i])\n"
                                                   "  C[i < N] = sum(j < N, B[j])\n}\n",
                                                   NULL);
  load(session, document);
  tw_jobs_run(session->jobs);
  g_assert_cmpstr(tw_jobs_get_activity(session->jobs), ==, "Timing…");
  expect_run(session, "Measuring each stage…");
  expect_run(session, "Compiling and checking…");
  g_assert_true(tw_jobs_has_own_shares(session->jobs));
  TwOutcome outcome = tw_describe_outcome(session->arena, session->model, session->jobs);
  g_assert_cmpfloat(outcome.time.amount, >, 0);
  g_assert_cmpstr(outcome.caveat, ==, "Not checked yet");
  g_assert_null(tw_model_find_measurement(session->model, 0));
}

/* Steps that cannot run yet are no failure, and a simulator's 0 ticks are no baseline. */
static void test_ticks(Session *session, const void *unused) {
  g_autofree char *path = tw_test_path("data/examples/systolic/product.tw");
  g_autoptr(TwDocument) document = tw_document_load(path, NULL);
  load(session, document);
  g_assert_cmpstr(tw_model_get_target(session->model), ==, "systolic");
  g_assert_false(tw_model_may_run(session->model));
  g_assert_true(tw_consent_give(document, NULL));
  load(session, document);
  tw_jobs_run(session->jobs);
  while (tw_jobs_is_working(session->jobs))
    g_main_context_iteration(NULL, true);
  g_assert_false(tw_strings_contain(session->activities, "Measuring each stage…"));
  g_assert_false(tw_strings_contain(session->activities, "Measuring this computer’s peak…"));

  const TwDeviceTimeline *timeline = tw_jobs_get_timeline(session->jobs, NULL);
  g_autofree char *ticks = g_strdup_printf("%d ticks", (int)timeline->length);
  g_assert_null(assert_outcome(session, ticks, "By the clock of systolic").caveat);
  g_assert_cmpstr(tw_jobs_get_shares(session->jobs).at[0].stage, ==, "S");
  TwTimeline rows = tw_make_timeline(session->arena, session->model, session->jobs);
  g_assert_true(rows.at[0].time.is_in_ticks && rows.at[0].time.amount == 0);
  g_assert_true(rows.at[2].cannot_run && !rows.at[rows.count - 1].cannot_run);
  for (int i = 0; i < rows.count - 1; i++)
    g_assert_cmpfloat(rows.at[i].gain, ==, 0);

  tw_model_view_listed(session->model, 2);
  assert_outcome(session, "Cannot run yet", "Loops still touch device memory");
  tw_model_view_listed(session->model, 0);
  assert_outcome(session, "Not on the device", "Its clock counts 0 ticks");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add("/jobs/entry-is-one-undo", Session, NULL, set_up, test_entry_is_one_undo, tear_down);
  g_test_add("/jobs/timeline", Session, NULL, set_up, test_timeline, tear_down);
  g_test_add("/jobs/outcome", Session, NULL, set_up, test_outcome, tear_down);
  g_test_add("/jobs/hints", Session, NULL, set_up, test_hints, tear_down);
  g_test_add("/jobs/candidate-needs-leave", Session, NULL, set_up, test_candidate_needs_leave,
             tear_down);
  g_test_add("/jobs/runs", Session, NULL, set_up, test_runs, tear_down);
  g_test_add("/jobs/slow-check-goes-last", Session, NULL, set_up, test_slow_check_goes_last,
             tear_down);
  g_test_add("/jobs/ticks", Session, NULL, set_up, test_ticks, tear_down);
  return g_test_run();
}
