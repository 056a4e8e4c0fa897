/* Edits of a document, and undoing them. */
#include "core/document/files.h"
#include "core/document/history.h"
#include "tests/support/support.h"

#define KERNEL "kernel k(A: f32[n]) -> B {\n  B[i < n] = A[i]\n}\n"

/* Replaces `document` with what an edit of it returns. */
#define EDIT(document, function, ...)                                                              \
  do {                                                                                             \
    g_autoptr(TwDocument) before = document;                                                       \
    (document) = function(before, __VA_ARGS__);                                                    \
  } while (0)

static TwDocument *append_steps(const TwDocument *document, const char *lines) {
  return tw_document_splice_steps(document, tw_document_get_steps(document).count, 0, lines);
}

static void assert_text(const TwDocument *document, const char *expected) {
  g_autofree char *text = tw_document_format_text(document);
  g_assert_cmpstr(text, ==, expected);
}

static void test_blocks_keep_their_comments(void) {
  const char *text = KERNEL "\n# Old.\nschedule k as slow {\n}\n"
                            "\n# New,\n# and fast.\nschedule k {\n"
                            "  # Why.\n  split B.i 4 -> o i  # a vector\n"
                            "  # off: unroll B.i\n  pass note text=\"#1\"\n  # More?\n}\n";
  g_autoptr(TwDocument) document = tw_document_new(text, NULL);
  g_assert_cmpstr(document->source, ==, KERNEL);
  g_assert_cmpstr(document->schedule, ==, "default");
  TwListedSteps steps = tw_document_get_steps(document);
  g_assert_cmpint(steps.count, ==, 3);
  g_assert_cmpstr(steps.at[0].comment, ==, "# a vector");
  g_assert_cmpint(steps.at[0].where.line, ==, 13);
  g_assert_cmpint(steps.at[0].where.column, ==, 3);
  g_assert_true(steps.at[1].is_off);
  g_assert_cmpstr(steps.at[2].text, ==, "pass note text=\"#1\"");
  assert_text(document, text);
}

static void test_odd_blocks(void) {
  static const char *const cases[][2] = {
      {"schedule k { unroll B.i, }\n" KERNEL, KERNEL "\nschedule k {\n  unroll B.i\n}\n"},
      {"const a = 1  # mine\nschedule k {}\n" KERNEL,
       "const a = 1  # mine\n" KERNEL "\nschedule k {\n}\n"},
      {KERNEL "schedule k { a }\nschedule k { b }",
       KERNEL "\nschedule k as default_1 {\n  a\n}\n\nschedule k {\n  b\n}\n"},
      {"kernel k( {\nschedule k { a }", "kernel k( {\n\nschedule k {\n  a\n}\n"},
      {KERNEL "schedule k {\n  a", KERNEL "schedule k {\n  a"},
      {KERNEL "schedule misspelt { a }", KERNEL "schedule misspelt { a }"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(TwDocument) document = tw_document_new(cases[i][0], NULL);
    assert_text(document, cases[i][1]);
    g_assert_true((document->source_error != NULL) == (i >= 3));
  }
}

static void test_steps(void) {
  g_autoptr(TwDocument) first = tw_document_new(KERNEL "schedule k {\n a # note\n b\n}", NULL);
  g_autoptr(TwDocument) document = tw_document_splice_steps(first, 0, 1, "c\r\nd");
  EDIT(document, append_steps, "schedule other as x {\n e\n}");
  EDIT(document, tw_document_switch_steps, 1, 1, true);
  EDIT(document, tw_document_move_steps, 3, 1, 0);
  EDIT(document, tw_document_splice_steps, 3, 1, NULL);
  assert_text(document, KERNEL "\nschedule k {\n  e\n  c  # note\n  # off: d\n}\n");
  assert_text(first, KERNEL "\nschedule k {\n  a  # note\n  b\n}\n");
}

static void test_named_schedules(void) {
  g_autoptr(TwDocument) document = tw_document_new(KERNEL "schedule k { a }", NULL);
  EDIT(document, tw_document_add_schedule, "copy", tw_document_get_steps(before), NULL);
  EDIT(document, append_steps, "b");
  EDIT(document, tw_document_rename_schedule, "copy", "fast", NULL);
  g_assert_cmpstr(document->schedule, ==, "fast");
  static const char *const bad_names[] = {"default", "none", "two words", "", "root"};
  for (size_t i = 0; i < G_N_ELEMENTS(bad_names); i++)
    g_assert_null(tw_document_rename_schedule(document, "fast", bad_names[i], NULL));
  EDIT(document, tw_document_choose_schedule, "default");
  assert_text(document, KERNEL "\nschedule k as fast {\n  a\n  b\n}\n\nschedule k {\n  a\n}\n");
  EDIT(document, tw_document_remove_schedule, "default");
  g_assert_cmpstr(document->schedule, ==, "fast");
}

static void test_source(void) {
  g_autoptr(TwDocument) document = tw_document_new(KERNEL "schedule k { a }", NULL);
  const TwKernel *last_good = tw_document_get_kernel(document);
  EDIT(document, tw_document_with_source, "kernel (");
  g_assert_nonnull(document->source_error);
  g_assert_true(tw_document_get_kernel(document) == last_good);

  EDIT(document, tw_document_with_source, "kernel renamed() -> B { B[] = 1 }");
  g_assert_cmpstr(document->kernel, ==, "renamed");
  g_assert_cmpint(tw_document_get_steps(document).count, ==, 1);

  EDIT(document, tw_document_with_source, "kernel other() -> C { C[] = 1 }");
  assert_text(document, "kernel other() -> C { C[] = 1 }\n\n# schedule renamed {\n#   a\n# }\n"
                        "\nschedule other {\n}\n");

  EDIT(document, tw_document_with_source, KERNEL "schedule k as typed { b }");
  g_autoptr(TwDocument) lifted = tw_document_lift_schedules(document);
  g_assert_cmpstr(lifted->source, ==, KERNEL);
  g_assert_cmpstr(lifted->schedule, ==, "typed");
}

static char *make_key(const TwDocument *document) {
  return tw_document_make_key(document, tw_document_get_steps(document), G_MAXINT);
}

static void test_measurements(void) {
  g_autoptr(TwDocument) document = tw_document_new(KERNEL, NULL);
  g_autofree char *plain = make_key(document);
  EDIT(document, append_steps, "a");
  g_autofree char *scheduled = make_key(document);
  EDIT(document, tw_document_switch_steps, 0, 1, true);
  EDIT(document, tw_document_with_size, "n", 7);
  g_autofree char *resized = make_key(document);
  EDIT(document, tw_document_with_size, "n", -1);
  g_autofree char *back = make_key(document);
  g_assert_cmpstr(plain, !=, scheduled);
  g_assert_cmpstr(plain, !=, resized);
  g_assert_cmpstr(plain, ==, back);
  for (int i = 0; i < 600; i++) {
    g_autofree char *key = g_strdup_printf("%d", i);
    EDIT(document, tw_document_with_measurement, ((TwMeasurement){key, .seconds = i}));
  }
  g_assert_null(tw_document_find_measurement(document, "99"));
  g_assert_cmpfloat(tw_document_find_measurement(document, "100")->seconds, ==, 100);
}

static void push_step(TwHistory *history, const char *step, const char *group) {
  g_autoptr(TwDocument) next = append_steps(tw_history_get(history), step);
  tw_history_push(history, next, step, group);
}

static void test_history(void) {
  g_autoptr(TwDocument) start = tw_document_new(KERNEL, NULL);
  g_autoptr(TwHistory) history = tw_history_new(start, true);
  g_assert_false(tw_history_undo(history));
  push_step(history, "a", NULL);
  push_step(history, "b", "typing");
  push_step(history, "c", "typing");
  g_autoptr(TwDocument) measured =
      tw_document_with_measurement(tw_history_get(history), (TwMeasurement){"key", .seconds = 1});
  tw_history_replace(history, measured);
  g_assert_true(tw_history_is_modified(history));
  g_assert_cmpstr(tw_history_get_undo_label(history), ==, "b");
  g_assert_true(tw_history_undo(history) && tw_history_undo(history));
  g_assert_false(tw_history_is_modified(history));
  g_assert_nonnull(tw_document_find_measurement(tw_history_get(history), "key"));

  g_assert_true(tw_history_redo(history));
  push_step(history, "d", NULL);
  g_assert_null(tw_history_get_redo_label(history));
  g_autoptr(TwDocument) saved = tw_document_with_path(tw_history_get(history), "/work.twproj");
  tw_history_mark_saved(history, saved);
  g_assert_false(tw_history_is_modified(history));
  g_assert_true(tw_history_undo(history) && tw_history_is_modified(history));
  g_assert_cmpstr(tw_history_get(history)->path, ==, "/work.twproj");
  assert_text(tw_history_get(history), KERNEL "\nschedule k {\n  a\n}\n");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/document/blocks-keep-their-comments", test_blocks_keep_their_comments);
  g_test_add_func("/document/odd-blocks", test_odd_blocks);
  g_test_add_func("/document/steps", test_steps);
  g_test_add_func("/document/named-schedules", test_named_schedules);
  g_test_add_func("/document/source", test_source);
  g_test_add_func("/document/measurements", test_measurements);
  g_test_add_func("/document/history", test_history);
  return g_test_run();
}
