/* Schedules with `for` and `when`: which run, and that edits and files keep it so. */
#include "core/document/files.h"
#include "core/document/project.h"
#include "core/document/replay.h"
#include "core/document/versions.h"
#include "tests/support/support.h"

#define KERNEL                                                                                     \
  "const FEW = 2 * 2\n"                                                                            \
  "kernel k(A: f32[m, n], scale: f32) -> B {\n"                                                    \
  "  sample m = 100, n = 200\n"                                                                    \
  "  B[i < m, j < n] = scale * A[i, j]\n"                                                          \
  "}\n"

static const char text[] =
    KERNEL "\nschedule k as threads {\n  parallel B.i\n}\n"
           "\nschedule k as threads for avx2 {\n  parallel B.j\n}\n"
           "\nschedule k {\n}\n"
           "\nschedule k for avx2, neon {\n  reorder B j i\n}\n"
           "\nschedule k as wide for avx512 {\n}\n"
           "\nschedule k when n >= 100000 {\n}\n"
           "\nschedule k as thin for avx2 when m <= FEW {\n  unroll B.i\n}\n";

#define LONG "default when n >= 100000"
#define THIN "thin for avx2 when m <= FEW"

static TwDocument *open_for(const char *target) {
  g_autoptr(TwDocument) document = tw_document_new(text, NULL);
  tw_test_assert_no_error(document->source_error);
  return tw_document_with_target(document, target);
}

static void assert_versions(const TwDocument *document, const char *name, const char *target,
                            const char *expected) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) error = NULL;
  TwStrings names = {0};
  tw_document_list_versions(arena, document, "k", name, target, &names, &error);
  tw_test_assert_no_error(error);
  tw_append(arena, &names, NULL);
  g_autofree char *joined = g_strjoinv(" | ", (GStrv)names.at);
  g_assert_cmpstr(joined, ==, expected);
}

static void test_suiting(void) {
  g_autoptr(TwDocument) document = open_for("generic");
  assert_versions(document, NULL, "avx2", THIN " | " LONG " | default for avx2, neon");
  assert_versions(document, NULL, "neon", LONG " | default for avx2, neon");
  assert_versions(document, NULL, "avx512", LONG " | wide for avx512");
  assert_versions(document, NULL, "c99", LONG " | default");
  assert_versions(document, "threads", "avx2", "threads for avx2");
  assert_versions(document, "threads", "avx512", "threads");
  assert_versions(document, "thin", "avx2", THIN);
  assert_versions(document, "wide for avx512", "neon", "wide for avx512");
  g_autoptr(GError) error = NULL;
  g_assert_null(
      tw_document_build_schedule(document, tw_document_get_kernel(document), "wide", &error));
  tw_test_assert_error(error, 0, "wide generic avx512");

  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwDocument) narrow = tw_document_new(KERNEL "schedule k for avx2 {\n}\n", NULL);
  assert_versions(narrow, NULL, "avx512", TW_NO_SCHEDULE);
  g_assert_nonnull(tw_document_describe_gap(arena, narrow, "k", "avx512"));
  g_assert_null(tw_document_describe_gap(arena, narrow, "k", "avx2"));
}

static void test_refused_headings(void) {
  static const char *const cases[][2] = {
      {"for", "target"},
      {"for avx521", "avx521 avx512"},
      {"for native", "native machine"},
      {"for avx2, avx2", "twice"},
      {"when m", "bool"},
      {"when M <= 4", "M sizes m"},
      {"when scale > 0", "scale sizes"},
      {"when A[0, 0] > 0", "A sizes"},
      {"when m < 4, n < 4", "'and'"},
      {"when m < 4 and m > 9", "no sizes"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *source = g_strdup_printf(KERNEL "schedule k %s {\n}\n", cases[i][0]);
    g_autoptr(GError) error = NULL;
    g_assert_null(tw_program_parse(source, "test.tw", &error));
    tw_test_assert_error(error, 6, cases[i][1]);
  }
}

static void test_no_word_is_reserved(void) {
  g_autoptr(TwDocument) document =
      tw_document_new("kernel for(A: f32[when]) -> B { B[i < when] = A[i] }\n"
                      "schedule for as when when  when<4 for neon, { unroll B.i }\n",
                      NULL);
  tw_test_assert_no_error(document->source_error);
  g_assert_cmpstr(document->schedules.at[0].name, ==, "when for neon when when<4");
}

static void test_sizes_meet_the_condition(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwDocument) whole = open_for("avx2");
  g_autoptr(TwDocument) sized = tw_document_with_size(whole, "n", 33);
  g_autoptr(TwDocument) thin = tw_document_choose_schedule(sized, THIN);
  g_autoptr(TwReplay) before = tw_document_replay(sized, NULL, NULL);
  g_autoptr(TwReplay) replay = tw_document_replay(thin, before, NULL);
  tw_test_assert_no_error(replay->steps.at[0].error); /* only the condition bounds B.i */
  TwBindings sizes = tw_document_get_sizes(arena, thin, tw_schedule_get_kernel(replay->schedule));
  g_assert_cmpint(sizes.at[0].value, ==, 4);
  g_assert_cmpint(sizes.at[1].value, ==, 33);
  g_assert_cmpstr(tw_document_find_running(arena, sized, sizes), ==, THIN);
  sizes.at[0].value = 5;
  g_assert_cmpstr(tw_document_find_running(arena, sized, sizes), ==, "default for avx2, neon");
}

static void test_only_odd_sizes_meet_it(void) {
  g_autoptr(TwDocument) document =
      tw_document_new("kernel k(A: f32[a, b, c]) -> B {\nB[i < a, j < b, l < c] = A[i, j, l]\n}\n"
                      "schedule k when a * b * c == 105 and a > 1 and c > 1 {\n}\n",
                      NULL);
  tw_test_assert_no_error(document->source_error);
}

static void test_targets_and_choices(void) {
  g_autoptr(TwDocument) avx2 = open_for("avx2");
  g_autoptr(TwDocument) avx512 = tw_document_with_target(avx2, "avx512");
  g_assert_cmpstr(avx2->schedule, ==, "default for avx2, neon");
  g_assert_cmpstr(avx512->schedule, ==, "wide for avx512");

  /* Looking at the schedule for other targets changes nothing; an alternative does. */
  g_autoptr(TwDocument) looking = tw_document_choose_schedule(avx512, "default");
  assert_versions(looking, NULL, "avx512", LONG " | wide for avx512");
  g_autoptr(TwDocument) threaded = tw_document_visit_schedule(avx512, "threads for avx2");
  g_assert_cmpstr(tw_document_get_target(threaded), ==, "avx2");
  assert_versions(threaded, NULL, "avx512", LONG " | threads");
  g_autoptr(TwDocument) neon = tw_document_with_target(threaded, "neon");
  g_assert_cmpstr(neon->schedule, ==, "threads");
}

static void test_edits_spare_other_targets(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwDocument) document = open_for("generic");
  g_autoptr(TwDocument) plain =
      tw_document_add_schedule(document, "copy", (TwListedSteps){0}, NULL);
  assert_versions(plain, NULL, "generic", LONG " | copy");
  assert_versions(plain, NULL, "avx512", LONG " | wide for avx512");

  const char *name = tw_document_name_tuned(arena, document, "k", LONG, "avx2");
  g_autoptr(TwDocument) tuned = tw_document_add_schedule(document, name, (TwListedSteps){0}, NULL);
  assert_versions(tuned, NULL, "avx2",
                  THIN " | tuned for avx2 when n >= 100000 | default for avx2, neon");
  assert_versions(tuned, NULL, "neon", LONG " | default for avx2, neon");

  g_autoptr(TwDocument) freed =
      tw_document_rename_schedule(document, "wide for avx512", "wide", NULL);
  assert_versions(freed, NULL, "neon", LONG " | default for avx2, neon");
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_document_rename_schedule(document, "default", "a when q < 1", &error));
  tw_test_assert_error(error, 0, "q sizes");
}

static void test_files(void) {
  g_autoptr(TwDocument) document = open_for("avx2");
  const char *const views[] = {"default", "wide for avx512", THIN};
  for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
    g_autoptr(TwDocument) viewing = tw_document_choose_schedule(document, views[i]);
    g_autofree char *saved = tw_document_format_text(viewing);
    g_assert_cmpstr(saved, ==, text);
    g_autofree char *json = tw_document_format_project(viewing, false);
    g_autoptr(TwDocument) opened = tw_document_parse_project(json, NULL, NULL);
    g_assert_true(tw_document_equal(opened, viewing));
    g_assert_nonnull(strstr(json, "\"version\": 2"));
  }
  g_autoptr(TwDocument) threaded = tw_document_choose_schedule(document, "threads for avx2");
  g_autofree char *promoted = tw_document_format_text(threaded);
  g_autoptr(TwDocument) reopened = tw_document_new(promoted, NULL);
  assert_versions(reopened, NULL, "avx2", THIN " | " LONG " | threads for avx2");
  assert_versions(reopened, NULL, "neon", LONG " | default for avx2, neon");

  g_autoptr(TwDocument) old = tw_document_new(KERNEL "schedule k as a {\n}\n", NULL);
  g_autofree char *json = tw_document_format_project(old, false);
  g_assert_nonnull(strstr(json, "\"version\": 1"));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/document/versions/suiting", test_suiting);
  g_test_add_func("/document/versions/refused-headings", test_refused_headings);
  g_test_add_func("/document/versions/no-word-is-reserved", test_no_word_is_reserved);
  g_test_add_func("/document/versions/sizes", test_sizes_meet_the_condition);
  g_test_add_func("/document/versions/odd-sizes", test_only_odd_sizes_meet_it);
  g_test_add_func("/document/versions/targets-and-choices", test_targets_and_choices);
  g_test_add_func("/document/versions/edits", test_edits_spare_other_targets);
  g_test_add_func("/document/versions/files", test_files);
  return g_test_run();
}
