/* Steps that are switched off or no longer apply are kept, and the rest go on without them. */
#include "core/document/files.h"
#include "core/document/replay.h"
#include "tests/support/support.h"

#define KERNEL "kernel k(A: f32[n, 8]) -> B { B[i < n, j < 8] = A[i, j] }\n"
#define SCHEDULE "schedule k {\n split B.i 4 -> io ii\n unroll B.ii\n vectorize B.j\n}\n"

static TwReplay *replay(const TwDocument *document, const TwReplay *previous) {
  g_autoptr(GError) error = NULL;
  TwReplay *result = tw_document_replay(document, previous, &error);
  tw_test_assert_no_error(error);
  return result;
}

static void test_switched_off(void) {
  g_autoptr(TwDocument) document = tw_document_new(KERNEL SCHEDULE, NULL);
  g_autoptr(TwReplay) whole = replay(document, NULL);
  g_assert_cmpint(tw_schedule_count_steps(whole->schedule), ==, 3);

  g_autoptr(TwDocument) without_split = tw_document_switch_steps(document, 0, 1, true);
  g_autoptr(TwReplay) rest = replay(without_split, whole);
  g_assert_true(rest->steps.at[0].is_off && rest->steps.at[0].schedule == rest->start);
  tw_test_assert_error(rest->steps.at[1].error, 0, "ii");
  g_assert_cmpint(tw_schedule_count_steps(rest->schedule), ==, 1);
  g_assert_cmpint(tw_replay_find_step(rest, 1), ==, 2);
  g_assert_cmpint(tw_replay_find_step(rest, 2), ==, -1);
}

static void test_shares_the_start(void) {
  g_autoptr(TwDocument) document = tw_document_new(KERNEL SCHEDULE, NULL);
  g_autoptr(TwReplay) first = replay(document, NULL);
  g_autoptr(TwDocument) edited = tw_document_splice_steps(document, 1, 1, "parallel B.io");
  g_autoptr(TwReplay) second = replay(edited, first);
  g_assert_true(second->steps.at[0].schedule == first->steps.at[0].schedule);
  g_assert_true(second->schedule != first->schedule);
}

static void test_kernel_changes(void) {
  g_autoptr(TwDocument) document = tw_document_new(KERNEL SCHEDULE, NULL);
  g_autoptr(TwReplay) first = replay(document, NULL);
  g_autoptr(TwDocument) edited =
      tw_document_with_source(document, "kernel k(A: f32[n]) -> B { B[i < n] = A[i] }");
  g_autoptr(TwReplay) second = replay(edited, first);
  g_assert_cmpint(tw_schedule_count_steps(second->schedule), ==, 2);
  tw_test_assert_error(second->steps.at[2].error, 0, "j");
}

static int count_steps(const TwDocument *document, const char *name, GError **error) {
  g_autoptr(TwSchedule) schedule =
      tw_document_build_schedule(document, tw_document_get_kernel(document), name, error);
  return schedule ? tw_schedule_count_steps(schedule) : -1;
}

static void test_for_commands(void) {
  g_autoptr(TwDocument) document =
      tw_document_new(KERNEL "schedule k as broken {\n  unroll B.x\n}\n" SCHEDULE, "test.tw");
  g_assert_cmpint(count_steps(document, NULL, NULL), ==, 3);
  g_assert_cmpint(count_steps(document, "none", NULL), ==, 0);
  g_autoptr(GError) refusal = NULL;
  g_autoptr(GError) unknown = NULL;
  count_steps(document, "broken", &refusal);
  tw_test_assert_error(refusal, 3, "x");
  count_steps(document, "brokne", &unknown);
  tw_test_assert_error(unknown, 0, "Did broken?");
}

static void test_version_1(void) {
  g_autofree char *path = tw_test_path("tests/document/version-1/everything.twproj");
  g_autoptr(TwDocument) document = tw_document_load(path, NULL);
  g_assert_cmpint(count_steps(document, NULL, NULL), ==, 3);
  g_autoptr(TwDocument) tensorized = tw_document_with_kernel(document, "add");
  g_assert_cmpint(count_steps(tensorized, NULL, NULL), ==, 2);
  g_autoptr(TwDocument) stale = tw_document_choose_schedule(document, "default");
  g_autoptr(TwReplay) marked = replay(stale, NULL);
  g_assert_true(marked->steps.at[0].error && !marked->steps.at[1].error);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/document/replay/switched-off", test_switched_off);
  g_test_add_func("/document/replay/shares-the-start", test_shares_the_start);
  g_test_add_func("/document/replay/kernel-changes", test_kernel_changes);
  g_test_add_func("/document/replay/for-commands", test_for_commands);
  g_test_add_func("/document/replay/version-1", test_version_1);
  return g_test_run();
}
