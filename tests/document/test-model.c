/* What the user does while the editor's model has a result pending. Results arrive only through
 * the main loop, so a test decides how far each has come, and needs no luck. */
#include "app/editor/model/jobs.h"
#include "app/editor/model/setup.h"
#include "app/editor/model/worker.h"
#include "core/document/files.h"
#include "core/document/recovery.h"
#include "tests/support/support.h"

#define KERNEL(name, factor)                                                                       \
  "kernel " name "(A: f32[N]) -> B {\n  sample N = 64\n  B[i < N] = A[i] * " factor "\n}\n"
#define STEPS "schedule scale {\n  split B.i 8 -> io ii\n  unroll B.ii\n}\n"

static const char twice[] = KERNEL("scale", "2"), thrice[] = KERNEL("scale", "3");

/* How far typed text has come when the user does the next thing. */
typedef enum { TYPED, PARSING, REPLAYING, SHOWN } Progress;

typedef struct {
  TwModel *model;
  Progress progress;
  int shows;
} Editor;

/* Views index the replay by the document's steps, whenever they are told to. */
static void check_shown(Editor *editor) {
  const TwDocument *document = tw_model_get_document(editor->model);
  const TwReplay *replay = tw_model_get_replay(editor->model);
  g_assert_true(tw_replay_covers(replay, document));
  g_assert_cmpint(replay->steps.count, ==, tw_document_get_steps(document).count);
  g_assert_cmpint(tw_schedule_count_steps(tw_model_get_schedule(editor->model)), <=,
                  tw_model_count_viewed(editor->model));
}

static void count_show(Editor *editor) {
  editor->shows++;
}

static void load(Editor *editor, const char *text, const char *path) {
  g_autoptr(TwDocument) document = tw_document_new(text, path);
  tw_model_load(editor->model, document, NULL, true);
}

static void set_up(Editor *editor, const void *progress) {
  *editor = (Editor){tw_model_new(), GPOINTER_TO_INT(progress), 0};
  load(editor, KERNEL("scale", "2") STEPS, NULL);
  g_signal_connect_swapped(editor->model, "document-changed", G_CALLBACK(count_show), editor);
  g_signal_connect_swapped(editor->model, "document-changed", G_CALLBACK(check_shown), editor);
  g_signal_connect_swapped(editor->model, "edited", G_CALLBACK(check_shown), editor);
}

/* Jobs that were dropped still end, and must then tell nobody. */
static void tear_down(Editor *editor, const void *unused) {
  g_assert_finalize_object(editor->model);
  while (tw_worker_count_running() > 0)
    g_main_context_iteration(NULL, true);
}

static void settle(Editor *editor) {
  while (tw_model_is_pending(editor->model) || tw_worker_count_running() > 0)
    g_main_context_iteration(NULL, true);
}

static const TwDocument *get_recorded(Editor *editor) {
  return tw_history_get(tw_model_get_history(editor->model));
}

static void type(Editor *editor, const char *text) {
  tw_model_type_source(editor->model, text);
  while (editor->progress >= PARSING && tw_worker_count_running() == 0)
    g_main_context_iteration(NULL, true);
  while (editor->progress >= REPLAYING && !g_str_equal(get_recorded(editor)->source, text))
    g_main_context_iteration(NULL, true);
  if (editor->progress == SHOWN)
    settle(editor);
}

static void assert_settles(Editor *editor, const char *source, int steps) {
  settle(editor);
  const TwDocument *document = tw_model_get_document(editor->model);
  g_assert_cmpstr(tw_model_get_source(editor->model), ==, source);
  g_assert_cmpstr(document->source, ==, source);
  g_assert_true(tw_document_equal(document, get_recorded(editor)));
  g_assert_cmpint(tw_schedule_count_steps(tw_model_get_schedule(editor->model)), ==, steps);
}

static void test_typing(Editor *editor, const void *unused) {
  type(editor, thrice);
  g_assert_cmpstr(tw_model_get_source(editor->model), ==, thrice);
  g_assert_cmpstr(tw_model_get_document(editor->model)->source, ==,
                  editor->progress == SHOWN ? thrice : twice);
  tw_model_type_source(editor->model, KERNEL("scale", "34"));
  assert_settles(editor, KERNEL("scale", "34"), 2);
}

static void test_error(Editor *editor, const void *unused) {
  type(editor, thrice);
  tw_model_type_source(editor->model, KERNEL("scale", "A[i + 1]"));
  assert_settles(editor, KERNEL("scale", "A[i + 1]"), 2);
  g_assert_nonnull(tw_model_get_problem(editor->model));
  g_assert_false(tw_model_may_run(editor->model));
}

static void test_undo(Editor *editor, const void *unused) {
  type(editor, thrice);
  g_assert_true(tw_model_can_undo(editor->model));
  tw_model_undo(editor->model);
  g_assert_cmpstr(tw_model_get_source(editor->model), ==, twice);
  assert_settles(editor, twice, 2);
  /* The replay of what was undone is dropped, unless it had been shown. */
  g_assert_cmpint(editor->shows, ==, editor->progress == SHOWN ? 2 : 1);
  tw_model_redo(editor->model);
  assert_settles(editor, thrice, 2);
}

static void test_typing_after_undo(Editor *editor, const void *unused) {
  type(editor, thrice);
  tw_model_undo(editor->model);
  tw_model_type_source(editor->model, KERNEL("scale", "25"));
  assert_settles(editor, KERNEL("scale", "25"), 2);
  tw_model_undo(editor->model);
  assert_settles(editor, twice, 2);
  g_assert_false(tw_model_can_undo(editor->model));
}

static void test_save(Editor *editor, const void *unused) {
  g_autofree char *path = tw_test_write("saved.tw", NULL);
  type(editor, KERNEL("renamed", "3"));
  g_autoptr(TwDocument) saved = tw_document_save(tw_model_get_latest(editor->model), path, NULL);
  tw_model_mark_saved(editor->model, saved);
  g_assert_null(tw_model_copy_unsaved_work(editor->model));
  g_autoptr(TwDocument) opened = tw_document_open(path, NULL);
  g_assert_cmpstr(opened->source, ==, KERNEL("renamed", "3"));
  g_assert_cmpint(tw_document_get_steps(opened).count, ==, 2);
  assert_settles(editor, opened->source, 2);
  g_assert_cmpstr(tw_model_get_document(editor->model)->path, ==, path);
  g_assert_null(tw_model_copy_unsaved_work(editor->model));
}

/* The model is then freed with its work pending. */
static void test_close(Editor *editor, const void *unused) {
  g_assert_null(tw_model_copy_unsaved_work(editor->model));
  type(editor, thrice);
  g_autoptr(TwDocument) work = tw_model_copy_unsaved_work(editor->model);
  TwRecovery *slot = tw_recovery_new();
  g_assert_true(tw_recovery_store(slot, work, NULL, NULL));
  tw_recovery_free(slot);
  g_autoptr(TwDocument) recovered = NULL;
  g_autoptr(TwRecovery) claimed = tw_recovery_claim(&recovered);
  g_assert_cmpstr(recovered->source, ==, thrice);
  g_assert_cmpint(tw_document_get_steps(recovered).count, ==, 2);
}

static void test_load(Editor *editor, const void *unused) {
  type(editor, thrice);
  load(editor, KERNEL("other", "5"), NULL);
  g_assert_false(tw_model_is_pending(editor->model));
  assert_settles(editor, KERNEL("other", "5"), 0);
  g_assert_false(tw_model_can_undo(editor->model));
}

/* A run, an export and a gesture all begin so. */
static void test_catch_up(Editor *editor, const void *unused) {
  type(editor, thrice);
  tw_model_catch_up(editor->model);
  g_assert_false(tw_model_is_pending(editor->model));
  g_autoptr(TwSetup) setup = tw_setup_new(editor->model, NULL);
  g_assert_cmpstr(setup->document->source, ==, thrice);
  g_assert_true(tw_schedule_get_program(setup->schedule) == setup->document->program);
  assert_settles(editor, thrice, 2);
  g_assert_cmpint(editor->shows, ==, 1);
}

static void test_step(Editor *editor, const void *unused) {
  static const char longer[] = "kernel scale(A: f32[N]) -> C {\n  sample N = 64\n"
                               "  B[i < N] = A[i]\n  C[j < N] = B[j]\n}\n";
  type(editor, longer);
  g_assert_true(tw_model_add_steps(editor->model, "split C.j 4 -> jo ji", NULL));
  assert_settles(editor, longer, 3);
  tw_model_undo(editor->model);
  assert_settles(editor, longer, 2);
}

static void test_choice(Editor *editor, const void *unused) {
  type(editor, thrice);
  tw_model_edit(editor->model, tw_document_with_threads(tw_model_get_latest(editor->model), 3), "");
  tw_model_view_listed(editor->model, 1);
  assert_settles(editor, thrice, 1);
  g_assert_cmpint(tw_model_get_document(editor->model)->threads, ==, 3);
}

static void test_measurement(Editor *editor, const void *unused) {
  const TwDocument *measured = tw_model_get_document(editor->model);
  g_autofree char *key = tw_document_make_key(measured, tw_document_get_steps(measured), 2);
  type(editor, thrice);
  tw_record_timing(editor->model, key, &(TwTiming){.seconds = 1});
  assert_settles(editor, thrice, 2);
  g_assert_null(tw_model_find_measurement(editor->model, 2));
  tw_model_undo(editor->model);
  assert_settles(editor, twice, 2);
  g_assert_nonnull(tw_model_find_measurement(editor->model, 2));
}

static void test_changed_import(Editor *editor, const void *unused) {
  g_autofree char *library = tw_test_write("library.tw", "");
  g_autofree char *path = tw_test_write("main.tw", NULL);
  load(editor, "import \"library.tw\"\n" KERNEL("scale", "2") STEPS, path);
  type(editor, "import \"library.tw\"\n" KERNEL("scale", "3"));
  g_assert_true(g_file_set_contents(library, "nonsense", -1, NULL));
  g_assert_nonnull(tw_model_get_latest(editor->model)->source_error);
  assert_settles(editor, "import \"library.tw\"\n" KERNEL("scale", "3"), 2);
}

static void test_early_steps(Editor *editor, const void *unused) {
  g_autoptr(GError) error = NULL;
  g_assert_false(tw_model_splice_steps(editor->model, 0, 1, "split B.x 4 -> io ii", &error));
  g_assert_nonnull(error);
  g_assert_false(tw_model_is_pending(editor->model));
  g_assert_true(tw_model_splice_steps(editor->model, 0, 1, "split B.i 4 -> a b", NULL));
  g_assert_true(tw_model_is_pending(editor->model));
  g_assert_true(tw_model_add_steps(editor->model, "vectorize B.b", NULL));
  assert_settles(editor, twice, 2);
  g_assert_nonnull(tw_model_get_replay(editor->model)->steps.at[1].error);
  tw_model_undo(editor->model);
  g_assert_false(tw_model_is_pending(editor->model));
}

static void add_race(const char *name, void (*test)(Editor *, const void *)) {
  static const char *const moments[] = {"typed", "parsing", "replaying", "shown"};
  for (Progress progress = TYPED; progress <= SHOWN; progress++) {
    g_autofree char *path = g_strdup_printf("/model/%s/%s", name, moments[progress]);
    g_test_add(path, Editor, GINT_TO_POINTER(progress), set_up, test, tear_down);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  add_race("typing", test_typing);
  add_race("error", test_error);
  add_race("undo", test_undo);
  add_race("typing-after-undo", test_typing_after_undo);
  add_race("save", test_save);
  add_race("close", test_close);
  add_race("load", test_load);
  add_race("catch-up", test_catch_up);
  add_race("step", test_step);
  add_race("choice", test_choice);
  add_race("measurement", test_measurement);
  add_race("changed-import", test_changed_import);
  g_test_add("/model/early-steps", Editor, NULL, set_up, test_early_steps, tear_down);
  return g_test_run();
}
