/* `scope=` on the steps that place a stage. */
#include "core/ir/walk.h"
#include "core/schedule/device.h"
#include "tests/device/hardware.h"
#include "tests/property/random-steps.h"

#define MEMORIES "memory near { capacity 4096 }\nmemory far { align 16 }\nmemory unit { device }\n"
#define CHAIN                                                                                      \
  "kernel f(X: f32[M, N]) -> Y {\n S[i < M] = sum(k < N, X[i, k])\n T[i < M] = S[i] * 2\n"         \
  " Y[i < M] = T[i] + 1\n}\n" MEMORIES
#define SCAN                                                                                       \
  "kernel f(X: f32[N]) -> Y {\n S[i < N] = select(i > 0, S[i - 1], 0) + X[i]\n"                    \
  " Y[i < N] = S[i] * 2\n}\n" MEMORIES
#define GLOBAL_COPY "intrinsic copy(s: f32[n]) -> d {\n scope s global\n d[i < n] = s[i] + 1\n}\n"
#define BY_8 "split Y.i 8 -> io ii\n"

typedef struct {
  const char *name;
  const char *text;
  const char *steps;
  const char *stage;  /* NULL if the last step is refused */
  const char *answer; /* its memory, or words of the refusal */
} Case;

static const Case cases[] = {
    {"compute-at", CHAIN, BY_8 "compute_at T Y.io scope=near", "T", "near"},
    {"root", CHAIN, "compute_at T root scope=far", "T", "far"},
    {"store-at", CHAIN, BY_8 "compute_at T Y.ii\nstore_at T Y.io scope=near", "T", "near"},
    {"kept", CHAIN, BY_8 "compute_at T Y.io scope=near\ncompute_at T Y.ii", "T", "near"},
    {"taken-back", CHAIN, "compute_at T root scope=far\ncompute_at T root scope=global", "T", NULL},
    {"inlined", CHAIN, "compute_at T root scope=far\ninline T\ncompute_at T root", "T", NULL},
    {"epilogue", CHAIN, "compute_at T root scope=far\ncompute_after T S.i", "T", "far"},
    {"epilogue-stored", CHAIN, "compute_after T S.i\nstore_at T root scope=far", "T", "far"},
    {"host-stored", CHAIN, "compute_after T S.i\nstore_at S root scope=far", "S", "far"},
    {"partial", CHAIN, "split S.k 4 -> ko ki\nrfactor S.ki -> P\ncompute_at P S.i scope=near", "P",
     "near"},
    {"factored", CHAIN, "compute_at S root scope=far\nrfactor S.k -> P", "S", "far"},
    {"recurrence", SCAN, "compute_at S root scope=far", "S", "far"},
    {"cache", CHAIN, BY_8 "cache_read T at Y.io -> R scope=far\ncompute_at R Y.io scope=near", "R",
     "near"},
    {"write-cache", CHAIN, BY_8 "cache_write Y at Y.io -> W\nstore_at W Y.io scope=near", "W",
     "near"},
    {"pack", CHAIN, BY_8 "pack T at Y.io -> P\nstore_at P Y.io scope=near", "P", "near"},
    {"global-takes-memory", CHAIN GLOBAL_COPY,
     "compute_at T root scope=far\ntensorize Y.i with copy", "T", "far"},
    {"global-refuses-device", CHAIN GLOBAL_COPY,
     "compute_at T root scope=unit\ntensorize Y.i with copy", NULL, "T unit global"},
    {"unknown", CHAIN, "compute_at T root scope=neat", NULL, "neat near"},
    {"output", CHAIN, "store_at Y root scope=far", NULL, "Y output cache_write"},
    {"parallel-around", CHAIN, BY_8 "compute_at T Y.io scope=unit\nparallel Y.io", NULL,
     "Y.io T unit one device"},
    {"parallel-reader", CHAIN, "compute_at T root scope=unit\nparallel Y.i", NULL, "Y.i T unit"},
    {"parallel-elsewhere", CHAIN, "compute_at T root scope=unit\nparallel S.i", "T", "unit"},
};

static const char *find_memory(const TwSchedule *schedule, const char *name) {
  const TwMemory *memory = tw_schedule_find_stage(schedule, name)->memory;
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStmts allocs = tw_stmt_list(arena, tw_schedule_get_nest(schedule)->body, TW_STMT_ALLOC);
  int found = 0;
  for (int i = 0; i < allocs.count; i++)
    found += g_str_equal(allocs.at[i]->alloc.buffer->name, name) &&
             allocs.at[i]->alloc.buffer->memory == memory;
  g_assert_cmpint(found, ==, 1);
  return memory ? memory->name : NULL;
}

static void test_case(gconstpointer data) {
  const Case *test = data;
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = try_schedule_with(test->text, test->steps, &error);
  if (!test->stage) {
    tw_test_assert_error(error, 0, test->answer);
    return;
  }
  tw_test_assert_no_error(error);
  g_assert_cmpstr(find_memory(schedule, test->stage), ==, test->answer);
  assert_proved(schedule);

  g_autoptr(TwArena) arena = tw_arena_new();
  const TwStageInfo *before = tw_schedule_find_stage(schedule, test->stage);
  g_autoptr(TwSchedule) back =
      tw_schedule_apply_step(schedule, tw_step_to_memory(arena, before, NULL), &error);
  tw_test_assert_no_error(error);
  const TwStageInfo *after = tw_schedule_find_stage(back, test->stage);
  g_assert_null(find_memory(back, test->stage));
  g_assert_true(tw_place_equal(before->compute_place, after->compute_place) &&
                tw_place_equal(before->store_place, after->store_place) &&
                before->is_epilogue == after->is_epilogue);
}

static void test_output_gets_a_cache(void) {
  g_autoptr(GError) error = NULL;
  g_autofree char *text = join_hardware(PRODUCT, "array", NULL, NULL);
  g_assert_null(try_schedule_with(text, TILES "compute_at C root scope=accumulator", &error));
  g_assert_cmpint(tw_error_count_fixes(error), ==, 1);
  g_assert_cmpstr(tw_error_get_fix(error, 0)->steps[0], ==,
                  "cache_write C at C.jo -> C_local scope=accumulator");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  ADD_CASES("/", cases, test_case);
  g_test_add_func("/output-fix", test_output_gets_a_cache);
  return g_test_run();
}
