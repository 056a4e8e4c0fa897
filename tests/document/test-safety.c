/* Work outlives failed saves and crashes, and nothing runs without consent. */
#include "core/document/consent.h"
#include "core/document/files.h"
#include "core/document/recovery.h"
#include "tests/support/support.h"

#include <glib/gstdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define KERNEL "kernel k() -> B { B[] = 1 }\n"
#define INTRINSIC(impl) "intrinsic f() -> c {\n c[] = 1\n impl generic { " impl " }\n}\n"

enum { NOBODY = 65534 };

static void fill_disk(void) {
  signal(SIGXFSZ, SIG_IGN);
  g_assert_cmpint(setrlimit(RLIMIT_FSIZE, &(struct rlimit){40, 40}), ==, 0);
}

static void fill_disk_under_twins(void) {
  g_assert_cmpint(link("k.twproj", "twin"), ==, 0);
  fill_disk();
}

static void protect(const char *path, int mode) {
  g_assert_cmpint(g_chmod(path, mode), ==, 0);
  /* Permissions do not bind root. */
  g_assert_true(getuid() != 0 || setuid(NOBODY) == 0);
}

static void protect_folder(void) {
  protect(".", 0555);
}

static void protect_file(void) {
  g_chmod(".", 0777);
  protect("k.twproj", 0444);
}

static void assert_save_fails(void (*hinder)(void), const char *words) {
  g_autofree char *folder = g_dir_make_tmp(NULL, NULL), *after = NULL;
  g_autofree char *path = g_build_filename(folder, "k.twproj", NULL);
  g_assert_true(g_file_set_contents(path, "old", -1, NULL) && g_chmod(path, 0666) == 0);
  pid_t child = fork();
  if (child == 0) {
    g_assert_cmpint(g_chdir(folder), ==, 0);
    hinder();
    GError *error = NULL;
    g_assert_null(tw_document_save(tw_document_new(KERNEL, NULL), path, &error));
    tw_test_assert_error(error, 0, words);
    g_unlink("twin");
    _exit(0);
  }
  int status = -1;
  g_assert_true(waitpid(child, &status, 0) == child && status == 0);
  g_assert_true(g_file_get_contents(path, &after, NULL, NULL) && g_str_equal(after, "old"));
  /* The folder is empty only if no temporary file was left. */
  g_assert_true(g_chmod(folder, 0700) == 0 && g_unlink(path) == 0 && g_rmdir(folder) == 0);
}

static void test_failed_saves(void) {
  assert_save_fails(fill_disk, "cannot write k.twproj: too large");
  assert_save_fails(fill_disk_under_twins, "cannot write k.twproj: too large");
  assert_save_fails(protect_folder, "cannot write k.twproj: denied");
  assert_save_fails(protect_file, "cannot write k.twproj: denied");
}

static G_NORETURN void edit_until_killed(const char *path, int progress) {
  TwRecovery *recovery = tw_recovery_new();
  TwDocument *document = tw_document_new("kernel (", path);
  for (int edits = 1;; edits++) {
    document = tw_document_with_threads(document, edits);
    g_assert_true(tw_recovery_store(recovery, document, NULL, NULL));
    if (edits % 2)
      g_assert_nonnull(tw_document_save(document, path, NULL));
    g_assert_cmpint(write(progress, "", 1), ==, 1);
  }
}

static void test_killed(void) {
  g_autofree char *path = tw_test_write("a \"b\"\né.twproj", NULL);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < (g_test_slow() ? 200 : 20); round++) {
    int progress[2];
    g_assert_cmpint(pipe(progress), ==, 0);
    pid_t child = fork();
    if (child == 0)
      edit_until_killed(path, progress[1]);
    close(progress[1]);
    char marks[4096];
    g_assert_cmpint(read(progress[0], marks, 1), ==, 1);
    g_autoptr(TwDocument) recovered = NULL;
    g_assert_null(tw_recovery_claim(&recovered));
    g_usleep(g_rand_int_range(random, 0, 3000));
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    ssize_t finished = 1 + read(progress[0], marks, sizeof marks);
    close(progress[0]);

    g_autoptr(TwDocument) saved = tw_document_open(path, NULL);
    g_assert_cmpint(saved->threads, >=, finished - 1);
    g_autoptr(TwRecovery) recovery = tw_recovery_claim(&recovered);
    g_assert_cmpint(recovered->threads, >=, finished);
    g_assert_cmpstr(recovered->source, ==, "kernel (");
    g_assert_cmpstr(recovered->path, ==, path);
    tw_recovery_clear(recovery);
  }
  g_autofree char *folder = g_build_filename(g_get_user_state_dir(), "tilewright/recovery", NULL);
  g_assert_cmpint(g_rmdir(folder), ==, 0);
}

static guint count_pending(const TwDocument *document, const TwDocument *origin) {
  g_auto(GStrv) pending = tw_consent_list_pending(document, origin);
  return g_strv_length(pending);
}

static void test_consent(void) {
  g_free(tw_test_write("f.c", "one"));
  g_autofree char *path = tw_test_write("k.tw", NULL);
  g_autoptr(TwDocument) plain = tw_document_new(KERNEL, path);
  g_assert_cmpint(count_pending(plain, NULL), ==, 0);

  g_autoptr(TwDocument) text =
      tw_document_new(INTRINSIC("link \"f.c\" body \"f();\"") "memory m { free \"g();\" }", path);
  g_autoptr(TwDocument) document = tw_document_with_compiler(text, "./cc");
  g_assert_cmpint(count_pending(document, document), ==, 4);
  g_assert_cmpint(count_pending(document, plain), ==, 1);
  g_autoptr(TwDocument) broken = tw_document_new(INTRINSIC("body \"f();\"") "?", path);
  g_assert_cmpint(count_pending(document, broken), ==, 4);

  g_assert_true(tw_consent_give(document, NULL));
  g_assert_cmpint(count_pending(document, NULL), ==, 0);
  g_free(tw_test_write("f.c", "two"));
  g_assert_cmpint(count_pending(document, NULL), ==, 1);

  g_free(tw_test_write("lib.tw", INTRINSIC("body \"h();\"")));
  g_autoptr(TwDocument) importing = tw_document_with_source(plain, "import \"lib.tw\"");
  g_assert_cmpint(count_pending(importing, plain), ==, 1);
}

static void test_consent_is_for_the_headers_too(void) {
  static const char text[] =
      KERNEL INTRINSIC("prelude \"\"\"# include \"hw.h\" \"\"\" body \"f();\"");
  g_free(tw_test_write("mine/hw.h", "#include \"sub/inner.h\""));
  g_free(tw_test_write("mine/sub/inner.h", "#include \"../hw.h\""));
  g_free(tw_test_write("theirs/hw.h", "other"));
  g_autofree char *path = tw_test_write("mine/k.tw", NULL);
  g_autofree char *other_path = tw_test_write("theirs/k.tw", NULL);
  g_autoptr(TwDocument) mine = tw_document_new(text, path);
  g_assert_cmpint(count_pending(mine, NULL), ==, 3);
  g_assert_true(tw_consent_give(mine, NULL));
  g_assert_cmpint(count_pending(mine, NULL), ==, 0);

  g_autoptr(TwDocument) theirs = tw_document_new(text, other_path);
  g_assert_cmpint(count_pending(theirs, NULL), ==, 2);
  tw_consent_keep_typing(theirs);
  g_assert_cmpint(count_pending(theirs, NULL), ==, 1);
  g_free(tw_test_write("mine/sub/inner.h", "changed"));
  g_assert_cmpint(count_pending(mine, NULL), ==, 1);
}

static void test_recovered_work_knows_its_file(void) {
  g_autofree char *path = tw_test_write("k.tw", KERNEL);
  g_autoptr(TwDocument) saved = tw_document_open(path, NULL);
  g_autoptr(TwDocument) edited = tw_document_with_threads(saved, 3);
  TwRecovery *crashed = tw_recovery_new();
  g_assert_true(tw_recovery_store(crashed, edited, saved, NULL));
  tw_recovery_free(crashed);
  g_autoptr(TwDocument) recovered = NULL;
  g_autoptr(TwRecovery) slot = tw_recovery_claim(&recovered);
  g_assert_false(tw_document_changed_on_disk(recovered));
  g_free(tw_test_write("k.tw", KERNEL "# meanwhile"));
  g_assert_true(tw_document_changed_on_disk(recovered));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/document/safety/failed-saves", test_failed_saves);
  g_test_add_func("/document/safety/killed", test_killed);
  g_test_add_func("/document/safety/consent", test_consent);
  g_test_add_func("/document/safety/consent-headers", test_consent_is_for_the_headers_too);
  g_test_add_func("/document/safety/recovered-file", test_recovered_work_knows_its_file);
  return g_test_run();
}
