/* Entries: their titles, what edits do to them, and how files keep them. */
#include "core/document/entries.h"
#include "core/document/files.h"
#include "tests/support/support.h"

#define KERNEL "kernel k(A: f32[n]) -> B {\n  B[i < n] = A[i]\n}\n"
#define BLOCK(lines) KERNEL "\nschedule k {\n" lines "}\n"
#define ENTRY(title, lines) "  # entry: " title "\n" lines "  # end of entry\n"

/* As "a [Title: b, c] d". */
static void assert_outline(const TwDocument *document, const char *expected) {
  g_autoptr(GString) outline = g_string_new(NULL);
  TwListedSteps steps = tw_document_get_steps(document);
  for (int i = 0; i < steps.count; i++) {
    TwEntry entry = tw_find_entry(steps, i);
    g_string_append(outline, i == 0 ? "" : i == entry.first ? " " : ", ");
    if (entry.title && i == entry.first)
      g_string_append_printf(outline, "[%s: ", entry.title);
    g_string_append(outline, steps.at[i].text);
    g_string_append(outline, entry.title && i == entry.first + entry.count - 1 ? "]" : "");
  }
  g_assert_cmpstr(outline->str, ==, expected);
}

static void assert_edit(TwDocument *edited, const char *outline) {
  assert_outline(edited, outline);
  tw_document_unref(edited);
}

static TwDocument *make_entry(const char *title, const char *lines) {
  g_autoptr(TwDocument) empty = tw_document_new(KERNEL, NULL);
  g_autoptr(TwDocument) listed = tw_document_splice_steps(empty, 0, 0, lines);
  return tw_document_join_steps(listed, 0, tw_document_get_steps(listed).count, title);
}

static const char *get_title(const TwDocument *document) {
  return tw_document_get_steps(document).at[0].title;
}

static void test_derived_titles(void) {
  static const char *const cases[][2] = {
      {"split B.i 8 -> o i\nvectorize B.i", "Vectorize B"},
      {"vectorize P.x\nsplit Q.x 4 -> o i\nvectorize Q.i", "Vectorize P and Q"},
      {"compute_at P S.y\ncompute_at Q S.y\ncompute_at R S.y", "Compute 3 stages at S.y"},
      {"split B.i 8 -> o i\npack A at B.o -> Ap\nunroll B.i", "Unroll B, and more"},
      {"split B.i 8 -> o i\nreorder B i o", "Reorder B, and more"},
      {"not a step\nnor this", "Steps"},
      {"unroll B.i", NULL},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(TwDocument) document = make_entry(NULL, cases[i][0]);
    g_assert_cmpstr(get_title(document), ==, cases[i][1]);
  }
}

static void test_titles_stay_true(void) {
  static const struct {
    const char *title;
    int index;
    const char *line, *title_after;
  } cases[] = {
      {"Tuned", 0, "split B.i 4 -> o i", "Tuned"},
      {"Tuned", 2, "", "Tuned"},
      {"Strips of 8", 0, "split B.i 8 -> o i tail=peel", "Strips of 8"},
      {"Strips of 8", 0, "split B.i 4 -> o i", "Pack A, and more"},
      {"Pack A in B.o", 2, "pack A at root -> Ap", "Pack A, and more"},
      {"Pack A in B.o", 2, "pack A at B.o -> copy", "Pack A in B.o"},
      {"All 3 tricks", 1, "", "Pack A"},
      {NULL, 1, "split B.o 2 -> p q", "Pack A"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(TwDocument) document =
        make_entry(cases[i].title, "split B.i 8 -> o i\nunroll B.i\npack A at B.o -> Ap");
    g_autoptr(TwDocument) edited =
        tw_document_splice_steps(document, cases[i].index, 1, cases[i].line);
    g_assert_cmpstr(get_title(edited), ==, cases[i].title_after);
    TwListedSteps steps = tw_document_get_steps(edited);
    g_assert_cmpint(tw_find_entry(steps, 0).count, ==, steps.count);
  }
}

static void test_edits(void) {
  g_autoptr(TwDocument) document =
      tw_document_new(BLOCK(ENTRY("One", "a\nb\nc\n") "d\n" ENTRY("Two", "e\nf\n")), NULL);
  assert_outline(document, "[One: a, b, c] d [Two: e, f]");
  assert_edit(tw_document_splice_steps(document, 0, 1, NULL), "[One: b, c] d [Two: e, f]");
  assert_edit(tw_document_splice_steps(document, 3, 1, NULL), "[One: a, b, c] [Two: e, f]");
  assert_edit(tw_document_splice_steps(document, 4, 1, NULL), "[One: a, b, c] d f");
  assert_edit(tw_document_splice_steps(document, 5, 1, "x\ny"), "[One: a, b, c] d [Two: e, x, y]");
  assert_edit(tw_document_splice_steps(document, 1, 0, "x"), "a x [One: b, c] d [Two: e, f]");
  assert_edit(tw_document_splice_steps(document, 0, 0, ENTRY("New", "x\ny\n")),
              "[New: x, y] [One: a, b, c] d [Two: e, f]");
  assert_edit(tw_document_move_steps(document, 0, 3, 1), "d [One: a, b, c] [Two: e, f]");
  assert_edit(tw_document_move_steps(document, 4, 2, 0), "[Two: e, f] [One: a, b, c] d");
  assert_edit(tw_document_move_steps(document, 0, 1, 1), "[One: b, a, c] d [Two: e, f]");
  assert_edit(tw_document_move_steps(document, 2, 1, 3), "[One: a, b] d c [Two: e, f]");
  assert_edit(tw_document_separate_entry(document, 1), "a b c d [Two: e, f]");
  assert_edit(tw_document_join_steps(document, 2, 2, "A\n}\n"),
              "[One: a, b] [A }: c, d] [Two: e, f]");
  assert_edit(tw_document_add_schedule(document, "copy", tw_document_get_steps(document), NULL),
              "[One: a, b, c] d [Two: e, f]");

  g_autoptr(TwDocument) separated = tw_document_separate_entry(document, 1);
  g_autoptr(TwDocument) opened = tw_document_open_entry(document, 1, true);
  g_assert_false(tw_document_equal(separated, document));
  g_assert_true(tw_document_equal(opened, document));
  g_autoptr(TwDocument) moved = tw_document_move_steps(opened, 0, 3, 3);
  g_assert_true(tw_find_entry(tw_document_get_steps(moved), 5).is_open);
  g_assert_false(tw_find_entry(tw_document_get_steps(moved), 1).is_open);
}

static void test_files(void) {
  const char *text =
      BLOCK("  # Mine.\n" ENTRY("Vectors of {8} # é", "  a  # why\n  # How.\n  # off: b\n")
                ENTRY("Two", "  c\n  d\n") "  # Later.\n");
  g_autoptr(TwDocument) document = tw_document_new(text, NULL);
  assert_outline(document, "[Vectors of {8} # é: a, b] [Two: c, d]");
  static const char *const names[] = {"k.tw", "k.twproj"};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autofree char *path = tw_test_write(names[i], NULL);
    g_autoptr(TwDocument) saved = tw_document_save(document, path, NULL);
    g_autoptr(TwDocument) opened = tw_document_open(path, NULL);
    g_assert_true(tw_document_equal(opened, document));
    g_autofree char *again = tw_document_format_text(opened);
    g_assert_cmpstr(again, ==, text);
  }
}

static void test_marks_that_do_not_pair_are_comments(void) {
  const char *text = BLOCK("  # end of entry\n  # entry: mine\n  a\n" ENTRY(
      "Alone", "  b\n") "  # entry: open\n  c\n  d\n");
  g_autoptr(TwDocument) document = tw_document_new(text, NULL);
  assert_outline(document, "a b c d");
  g_autofree char *again = tw_document_format_text(document);
  g_assert_cmpstr(again, ==, text);
}

static void test_entries_that_do_not_fit_a_project(void) {
  g_autofree char *path = tw_test_write(
      "k.twproj",
      "{\"format\": \"tilewright-project\", \"version\": 1, \"source\": \"\", \"kernel\": \"k\","
      "\"schedules\": [{\"kernel\": \"k\", \"name\": \"s\", \"steps\": [\"a\", \"#\", \"b\", "
      "\"c\"],"
      "\"entries\": [null, {\"first\": 0, \"count\": 2}, {\"first\": 3, \"count\": 2147483647},"
      "{\"title\": \"Fits\", \"first\": 1, \"count\": 2}, {\"first\": 2, \"count\": 2}]}]}");
  assert_edit(tw_document_open(path, NULL), "[Fits: a, b] c");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/entries/derived-titles", test_derived_titles);
  g_test_add_func("/entries/titles-stay-true", test_titles_stay_true);
  g_test_add_func("/entries/edits", test_edits);
  g_test_add_func("/entries/files", test_files);
  g_test_add_func("/entries/unpaired-marks", test_marks_that_do_not_pair_are_comments);
  g_test_add_func("/entries/unfit-project", test_entries_that_do_not_fit_a_project);
  return g_test_run();
}
