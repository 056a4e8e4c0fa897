/* Opening and saving. The projects of each version must open for good: never change them. */
#include "core/document/files.h"
#include "core/document/replay.h"
#include "tests/support/support.h"

#include <glib/gstdio.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#define KERNEL "kernel k() -> B { B[] = 1 }\n"
#define PROJECT(rest) "{\"format\": \"tilewright-project\", " rest "}"
#define WITH_SOURCE(rest) PROJECT("\"version\": 1, \"source\": \"\", " rest)

static TwDocument *load(const char *path) {
  g_autoptr(GError) error = NULL;
  TwDocument *document = tw_document_load(path, &error);
  tw_test_assert_no_error(error);
  return document;
}

static TwDocument *save(const TwDocument *document, const char *name) {
  g_autofree char *path = tw_test_write(name, NULL);
  g_autoptr(GError) error = NULL;
  TwDocument *saved = tw_document_save(document, path, &error);
  tw_test_assert_no_error(error);
  return saved;
}

static void assert_has_everything(const TwDocument *document) {
  g_assert_cmpstr(tw_document_get_kernel(document)->name, ==, "smooth");
  g_assert_cmpstr(document->schedule, ==, "fused");
  g_assert_cmpstr(document->target, ==, "generic");
  g_assert_cmpstr(document->compiler, ==, "gcc");
  g_assert_cmpint(document->threads, ==, 2);
  g_assert_cmpint(document->sizes.at[0].value, ==, 10);
  g_assert_cmpint(document->schedules.count, ==, 3);
  g_autofree char *block = tw_named_schedule_format(&document->schedules.at[0]);
  g_assert_cmpstr(block, ==,
                  "# The best so far.\nschedule smooth as fused {\n"
                  "  split Y.i 4 -> io ii  # one vector\n  # off: unroll Y.ii\n"
                  "  # Keeps S in registers.\n  compute_at S Y.io\n  vectorize Y.ii\n"
                  "  # To do: threads.\n}\n");
  g_assert_true(tw_document_get_steps(document).at[1].is_off);
  g_assert_true(g_file_test(document->inputs.at[0].path, G_FILE_TEST_IS_REGULAR));
  g_assert_cmpstr(document->inputs.at[1].value, ==, "0.5");
  g_assert_cmpfloat(tw_document_find_measurement(document, "0123456789abcdef01234567")->seconds, ==,
                    0.00125);
  const TwIntrinsic *add = tw_program_find_intrinsic(document->program, "add4", NULL);
  g_assert_true(g_file_test(add->impls.at[0].links.at[0], G_FILE_TEST_IS_REGULAR));
}

static void test_version_1(void) {
  g_autofree char *path = tw_test_path("tests/document/version-1/everything.twproj");
  g_autoptr(TwDocument) document = load(path);
  assert_has_everything(document);
  g_autoptr(TwDocument) saved = save(document, "far away/é.twproj");
  g_autoptr(TwDocument) again = load(saved->path);
  assert_has_everything(again);
  g_assert_true(tw_document_equal(saved, again));

  g_autoptr(TwDocument) as_text = save(document, "text.tw");
  g_autoptr(TwDocument) from_text = load(as_text->path);
  g_assert_cmpstr(from_text->kernel, ==, "smooth");
  g_assert_cmpstr(from_text->schedule, ==, "fused");
  g_assert_cmpint(tw_document_get_steps(from_text).count, ==, 4);
}

#define WIDE " for avx2 when n > 1000 and not (m == 1 or n % 8 != 0)"
#define THIN "thin when m <= FEW"

static void assert_names(TwStrings names, const char *const *expected) {
  g_assert_cmpint(names.count, ==, g_strv_length((GStrv)expected));
  for (int i = 0; i < names.count; i++)
    g_assert_cmpstr(names.at[i], ==, expected[i]);
}

/* The steps of each version must still apply. */
static void assert_builds(const TwDocument *document, const char *target,
                          const char *const *expected) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) error = NULL;
  TwVersions versions = {0};
  tw_document_build_versions(arena, document, tw_document_get_kernel(document), NULL,
                             (TwStrings){.at = &target, .count = 1}, &versions, &error);
  tw_test_assert_no_error(error);
  TwStrings names = {0};
  for (int i = 0; i < versions.count; i++)
    tw_append(arena, &names, versions.at[i].name);
  assert_names(names, expected);
}

static void assert_has_versions(const TwDocument *document) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_assert_cmpstr(document->schedule, ==, "rows");
  g_assert_cmpstr(document->target, ==, "avx2,generic");
  g_assert_cmpint(document->sizes.at[0].value, ==, 2000);
  assert_names(tw_document_list_schedules(arena, document, "scale"),
               (const char *[]){"rows", "rows for avx512", "default",
                                "default for avx2, avx512, neon", THIN, "wide" WIDE, "tuned" WIDE,
                                NULL});
  assert_builds(document, "avx2", (const char *[]){"tuned" WIDE, THIN, "rows", NULL});
  assert_builds(document, "avx512", (const char *[]){THIN, "rows for avx512", NULL});
  g_autofree char *block = tw_named_schedule_format(&document->schedules.at[0]);
  g_assert_cmpstr(block, ==,
                  "# An alternative, which no target takes by itself.\nschedule scale as rows {\n"
                  "  # entry: Rows of 8\n  split B.j 8 -> jo ji\n  vectorize B.ji  # one vector\n"
                  "  # end of entry\n}\n");
  g_assert_true(document->schedules.at[3].steps.at[1].is_off);
  g_assert_cmpstr(document->schedules.at[4].note, ==, "# So few rows are unrolled.");
  g_assert_cmpint(document->measurements.count, ==, 2);
  g_assert_cmpfloat(tw_document_find_measurement(document, "a24f309615657ea19ab3a2ea")->seconds, ==,
                    5.537249990084092e-06);
}

static void test_version_2(void) {
  g_autofree char *path = tw_test_path("tests/document/version-2/versions.twproj");
  g_autoptr(TwDocument) document = load(path);
  assert_has_versions(document);
  g_autoptr(TwDocument) saved = save(document, "again.twproj");
  g_autoptr(TwDocument) again = load(saved->path);
  assert_has_versions(again);
  g_assert_true(tw_document_equal(saved, again));

  g_autoptr(TwDocument) as_text = save(document, "text.tw");
  g_autoptr(TwDocument) from_text = load(as_text->path);
  g_assert_cmpint(from_text->schedules.count, ==, document->schedules.count);
  assert_builds(from_text, "generic", (const char *[]){THIN, "rows", NULL});
}

static void test_moved_folder(void) {
  g_free(tw_test_write("old/lib/c.tw", "const c = 1"));
  g_autofree char *input = tw_test_write("old/data/a.npy", "");
  g_autofree char *path = tw_test_write("old/k.tw", "import \"lib/c.tw\"\n" KERNEL);
  g_autoptr(TwDocument) plain = load(path);
  g_autoptr(TwDocument) document =
      tw_document_with_input(plain, (TwChosenInput){"A", .path = input});
  g_autoptr(TwDocument) saved = save(document, "old/projects/k.twproj");
  g_assert_cmpstr(saved->source, ==, "import \"../lib/c.tw\"\n" KERNEL);
  g_autofree char *old = tw_test_write("old", NULL), *moved = tw_test_write("new/place", NULL);
  g_assert_cmpint(g_rename(old, moved), ==, 0);
  g_autofree char *new_path = g_build_filename(moved, "projects/k.twproj", NULL);
  g_autoptr(TwDocument) reopened = load(new_path);
  g_assert_true(g_file_test(reopened->inputs.at[0].path, G_FILE_TEST_EXISTS));
}

static void test_text_that_does_not_parse(void) {
  g_autoptr(TwDocument) good = tw_document_new(KERNEL "schedule k { a }", NULL);
  g_autoptr(TwDocument) broken = tw_document_with_source(good, "kernel k(\"\\ -> \n");
  static const char *const names[] = {"k.tw", "k.twproj"};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autoptr(TwDocument) saved = save(broken, names[i]);
    g_autoptr(GError) error = NULL;
    g_assert_null(tw_document_load(saved->path, &error));
    tw_test_assert_error(error, 1, "string");
    g_autoptr(TwDocument) opened = tw_document_open(saved->path, NULL);
    g_assert_true(g_str_has_prefix(opened->source, "kernel k(\"\\ ->"));
    g_autoptr(TwDocument) mended = tw_document_with_source(opened, KERNEL);
    g_assert_true(tw_document_equal(mended, good));
  }
}

static void test_places_are_the_file_s(void) {
  g_autofree char *path = tw_test_write("k.tw", "schedule k {\n a\n}\nkernel k() -> B { B[] = x }");
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_document_load(path, &error));
  tw_test_assert_error(error, 4, "'x'");
}

static void test_refused_projects(void) {
  g_autoptr(GString) many = g_string_new("[/* \" */");
  for (int i = 0; i < 2000000; i++)
    g_string_append(many, "{},");
  const char *const cases[][2] = {
      {PROJECT("\"version\": 3, \"source\": {}"), "version 3 newer"},
      {PROJECT("\"source\": \"\""), "damaged version"},
      {PROJECT("\"version\": 1"), "damaged source"},
      {WITH_SOURCE("\"sizes\": {\"n\": -1}"), "damaged sizes"},
      {WITH_SOURCE("\"schedules\": [{\"kernel\": \"k\", \"name\": \"a\", \"steps\": [1]}]"),
       "damaged steps"},
      {WITH_SOURCE("\"schedule\": \"très vite\""), "'très vite' cannot be a name"},
      {WITH_SOURCE("\"schedules\": [null]"), "damaged schedules"},
      {WITH_SOURCE("\"target\": \"a\\u0000b\""), "damaged target"},
      {"{\"format\": \"tilewright-project\",\n\"version\": 1, \"sou", "damaged JSON"},
      {"", "damaged JSON"},
      {"{} {}", "damaged JSON"},
      {"[1]", "not a Tilewright project"},
      {many->str, "limit 200000"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = tw_test_write("k.twproj", cases[i][0]), *after = NULL;
    g_autoptr(GError) error = NULL;
    g_assert_null(tw_document_open(path, &error));
    tw_test_assert_error(error, 0, cases[i][1]);
    g_assert_cmpstr(tw_error_get_location(error)->file, ==, path);
    g_assert_true(g_file_get_contents(path, &after, NULL, NULL) && g_str_equal(after, cases[i][0]));
  }
}

static void test_changed_on_disk(void) {
  g_autoptr(TwDocument) document = tw_document_new(KERNEL, NULL);
  g_autoptr(TwDocument) saved = save(document, "k.tw");
  g_assert_false(tw_document_changed_on_disk(saved));
  g_free(tw_test_write("k.tw", KERNEL));
  g_assert_false(tw_document_changed_on_disk(saved));
  g_free(tw_test_write("k.tw", KERNEL "# more"));
  g_assert_true(tw_document_changed_on_disk(saved));
  g_unlink(saved->path);
  g_assert_true(tw_document_changed_on_disk(saved));
}

static void test_links_and_permissions(void) {
  g_autofree char *real = tw_test_write("real.tw", ""), *link = tw_test_write("link.tw", NULL);
  g_assert_true(g_chmod(real, 0660) == 0 && symlink(real, link) == 0);
  g_autoptr(TwDocument) document = tw_document_new(KERNEL, NULL);
  tw_document_unref(save(document, "link.tw"));
  GStatBuf status;
  g_assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK) && g_stat(real, &status) == 0);
  g_assert_cmpint(status.st_mode & 0777, ==, 0660);
  g_assert_cmpint(status.st_size, ==, strlen(KERNEL));
}

enum { OWNER = 4321, GROUP = 4322, MEMBER = 4323 };

static void assert_holds_kernel(const char *path) {
  g_autofree char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_assert_cmpstr(text, ==, KERNEL);
}

static void test_hard_links_and_attributes(void) {
  g_autoptr(TwDocument) document = tw_document_new(KERNEL, NULL);
  g_autofree char *path = tw_test_write("k.tw", KERNEL KERNEL);
  g_autofree char *twin = tw_test_write("twin.tw", NULL);
  g_assert_cmpint(link(path, twin), ==, 0);
  tw_document_unref(save(document, "k.tw"));
  assert_holds_kernel(twin);

  g_assert_cmpint(g_unlink(twin), ==, 0);
  bool has_attributes = setxattr(path, "user.origin", "lab", 3, 0) == 0;
  tw_document_unref(save(document, "k.tw"));
  g_assert_cmpint(getxattr(path, "user.origin", NULL, 0), ==, has_attributes ? 3 : -1);
  g_autofree char *folder = g_path_get_dirname(path);
  g_assert_true(g_unlink(path) == 0 && g_rmdir(folder) == 0); /* no draft is left */
}

/* Root can give the new file away. A member of the group cannot, and writes in place. */
static void test_owner_and_group(void) {
  if (getuid() != 0) {
    g_test_skip("only root can make files of other users");
    return;
  }
  g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
  g_autofree char *path = g_build_filename(folder, "k.tw", NULL);
  static const uid_t savers[] = {0, MEMBER};
  for (size_t i = 0; i < G_N_ELEMENTS(savers); i++) {
    g_assert_true(g_file_set_contents(path, "old", -1, NULL) && g_chmod(folder, 0777) == 0);
    g_assert_true(chown(path, OWNER, GROUP) == 0 && g_chmod(path, 0664) == 0);
    pid_t child = fork();
    if (child == 0)
      _exit(setgid(GROUP) != 0 || setuid(savers[i]) != 0 ||
            !tw_document_save(tw_document_new(KERNEL, NULL), path, NULL));
    int status = -1;
    g_assert_true(waitpid(child, &status, 0) == child && status == 0);
    GStatBuf after;
    g_assert_cmpint(g_stat(path, &after), ==, 0);
    g_assert_true(after.st_uid == OWNER && after.st_gid == GROUP && (after.st_mode & 0777) == 0664);
    assert_holds_kernel(path);
  }
  g_assert_true(g_unlink(path) == 0 && g_rmdir(folder) == 0);
}

static void test_dependencies(void) {
  g_autofree char *path = tw_test_write("k.tw", NULL);
  g_autoptr(TwDocument) lacking = tw_document_new("import \"c.tw\"\n" KERNEL, path);
  g_assert_nonnull(lacking->source_error);
  g_assert_false(tw_dependencies_have_changed(&lacking->dependencies));
  g_free(tw_test_write("c.tw", "const c = 1"));
  g_assert_true(tw_dependencies_have_changed(&lacking->dependencies));

  g_autoptr(TwDocument) whole = tw_document_with_source(lacking, lacking->source);
  g_assert_null(whole->source_error);
  g_assert_false(tw_dependencies_have_changed(&whole->dependencies));
  g_free(tw_test_write("c.tw", "const c = 22"));
  g_assert_true(tw_dependencies_have_changed(&whole->dependencies));
  g_autoptr(TwDocument) changed = tw_document_with_source(whole, whole->source);
  g_autofree char *before = tw_document_make_key(whole, (TwListedSteps){0}, 0);
  g_autofree char *after = tw_document_make_key(changed, (TwListedSteps){0}, 0);
  g_assert_cmpstr(before, !=, after);
}

static void test_busy_times_are_not_saved(void) {
  g_autofree char *path = tw_test_write(
      "k.twproj", WITH_SOURCE("\"measurements\": [{\"key\": \"wild\", \"spread\": 12.53},"
                              "{\"key\": \"calm\", \"spread\": 0.02}]"));
  g_autoptr(TwDocument) opened = load(path);
  g_assert_true(tw_document_find_measurement(opened, "wild")->is_busy);
  g_autoptr(TwDocument) timed =
      tw_document_with_measurement(opened, (TwMeasurement){"loaded", .is_busy = true});
  tw_document_unref(save(timed, "k.twproj"));
  g_autoptr(TwDocument) again = load(path);
  g_assert_cmpint(again->measurements.count, ==, 1);
  g_assert_cmpstr(again->measurements.at[0].key, ==, "calm");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/document/files/version-1", test_version_1);
  g_test_add_func("/document/files/version-2", test_version_2);
  g_test_add_func("/document/files/moved-folder", test_moved_folder);
  g_test_add_func("/document/files/text-that-does-not-parse", test_text_that_does_not_parse);
  g_test_add_func("/document/files/places", test_places_are_the_file_s);
  g_test_add_func("/document/files/refused-projects", test_refused_projects);
  g_test_add_func("/document/files/changed-on-disk", test_changed_on_disk);
  g_test_add_func("/document/files/links-and-permissions", test_links_and_permissions);
  g_test_add_func("/document/files/hard-links-and-attributes", test_hard_links_and_attributes);
  g_test_add_func("/document/files/owner-and-group", test_owner_and_group);
  g_test_add_func("/document/files/dependencies", test_dependencies);
  g_test_add_func("/document/files/busy-times", test_busy_times_are_not_saved);
  return g_test_run();
}
