/* The limit that binds, the stages' shares, and the hot loops of the C and the assembly. */
#include "codegen/runner/generate.h"
#include "codegen/runner/hot-assembly.h"
#include "codegen/runner/profile.h"
#include "codegen/runner/roofline.h"
#include "tests/support/support.h"

/* Two vectors of 32 bytes in a nanosecond from each unit, but for division. */
static const TwRoofline roofline = {32, {64, 32, 16, 8}, {64, 64, 64, 4, 64, 64}, 10};

static TwLoad estimate(const char *type, const char *value, int count, const char *steps) {
  g_autofree char *text =
      g_strdup_printf("kernel k(A: %s[N], B: %s[N]) -> C {\n  sample N = %d\n  C[i < N] = %s\n}\n"
                      "schedule k {\n%s\n}\n",
                      type, type, count, value, steps);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  TwHost host = *tw_host_get_local();
  memcpy(host.cache_bytes, (int64_t[]){1 << 10, 8 << 10, 64 << 10}, sizeof host.cache_bytes);
  host.line_bytes = 64;
  host.cores = 4;
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.host = &host;
  TwLoad load;
  g_assert_true(tw_estimate_load(schedule, &options, (TwBindings){0}, NULL, &load));
  return load;
}

static void assert_arithmetic(const char *type, const char *value, const char *steps,
                              double nanoseconds) {
  TwLoad load = estimate(type, value, 64, steps);
  g_assert_cmpfloat_with_epsilon(
      1e9 * tw_roofline_get_seconds(&roofline, &load, TW_LIMIT_ARITHMETIC), nanoseconds, 1e-6);
}

static void test_arithmetic_has_the_peak_of_its_kind(void) {
  assert_arithmetic("f32", "A[i] * B[i] + A[i]", "", 4);
  assert_arithmetic("f32", "A[i] + B[i] + A[i]", "", 8);
  assert_arithmetic("f64", "A[i] * B[i] + A[i]", "", 8);
  assert_arithmetic("f32", "A[i] / B[i]", "", 64);
  assert_arithmetic("f32", "A[i] * (B[0] / B[N - 1])", "", 4);
  assert_arithmetic("u8", "A[i] + B[i]", "", 1);
  assert_arithmetic("u8", "i32(A[i]) * i32(B[i])", "", 2);
  assert_arithmetic("f32", "A[i] / B[i]", "parallel C.i", 16);
  assert_arithmetic("f32", "A[i] / B[i]", "pass specialize N=16", 16);
}

static void assert_limit(const TwLoad *load, double nanoseconds, const char *expected) {
  TwNearestLimit limit;
  bool is_known = tw_find_limit(&roofline, load, nanoseconds * 1e-9, &limit);
  g_autofree char *name = is_known ? tw_limit_describe(&limit) : NULL;
  g_autofree char *share = is_known ? tw_limit_describe_share(&limit) : NULL;
  g_autofree char *text = is_known ? g_strjoin(": ", name, share, NULL) : NULL;
  g_assert_cmpstr(text, ==, expected);
}

static void test_the_nearest_limit_binds(void) {
  TwLoad divide = estimate("f32", "A[i] / B[i]", 64, "");
  assert_limit(&divide, 128, "limited by arithmetic: 50% of what this core can do");
  assert_limit(&divide, 60, "limited by arithmetic: 100% of what this core can do");
  assert_limit(&divide, 32, NULL);
  TwLoad stream = estimate("f32", "A[i] + B[i]", 16000, "");
  assert_limit(&stream, 48000, "limited by reads from memory: 50% of what memory can deliver");
  assert_limit(&stream, 240000, "far from any limit: 10% of what memory can deliver");
  /* Four cores do not get four times as much. */
  stream.cores = 4;
  assert_limit(&stream, 24000, "limited by reads from memory: 80% of what memory can deliver");
}

/* Stages of the same loop, with 1, 1 and 4 parts of the trips. */
static void test_shares_of_known_costs(const void *steps) {
  g_autofree char *text =
      g_strdup_printf("kernel k(X: f32[N + 400]) -> Y {\n  sample N = 4096\n"
                      "  A[i < N] = sum(k < 100, X[i + k] / 3)\n"
                      "  B[i < N] = sum(k < 100, X[i + k] / 3)\n"
                      "  C[i < N] = sum(k < 400, X[i + k] / 3)\n"
                      "  Y[i < N] = A[i] + B[i] + C[i]\n}\nschedule k {\n%s\n}\n",
                      (const char *)steps);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.threads = strstr(steps, "compute_at") ? 2 : 1;
  TwShares shares;
  g_autoptr(GError) error = NULL;
  tw_profile(arena, schedule, &options, NULL, NULL, &shares, &error);
  g_assert_no_error(error);
  g_assert_cmpint(shares.count, >=, 3);
  g_assert_cmpstr(shares.at[0].stage, ==, "C");
  for (int i = 1; i < 3; i++)
    g_assert_true(g_strcmp0(shares.at[i].stage, "A") == 0 ||
                  g_strcmp0(shares.at[i].stage, "B") == 0);
}

static char *join_lines(const char *text, TwInts chosen) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  GString *joined = g_string_new(NULL);
  for (int i = 0; i < chosen.count; i++)
    g_string_append_printf(joined, "%s\n", lines[chosen.at[i]]);
  return g_string_free(joined, FALSE);
}

static int count_words(const char *text, const char *word) {
  int count = 0;
  for (; (text = strstr(text, word)); text++)
    count++;
  return count;
}

static void test_the_hot_loop_is_that_of_full_tiles(const void *last_steps) {
  g_autofree char *text =
      g_strdup_printf("kernel k(A: f32[M, K], B: f32[K, N]) -> D {\n"
                      "  sample M = 100, N = 100, K = 100\n"
                      "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n"
                      "  D[i < M, j < N] = C[i, j] / 7\n}\nschedule k {\n"
                      "  tile C.i C.j 6 16 -> io jo ii ji\n  reorder C jo io k ii ji\n%s\n}\n",
                      (const char *)last_steps);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = "avx2";
  g_autoptr(TwCode) code = tw_generate(schedule, &options.passes, NULL, NULL);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwHeat heat = tw_measure_heat(arena, code, tw_schedule_get_kernel(schedule)->samples);
  const TwLoopWork *work = tw_heat_find_work(&heat, "C", NULL);
  g_assert_true(tw_heat_find_work(&heat, NULL, NULL) == work);
  g_assert_true(tw_heat_find_work(&heat, "C", "ji") == work);
  g_assert_null(tw_heat_find_work(&heat, "A", NULL));
  TwInts lines = tw_heat_list_lines(arena, &heat, work);
  g_autofree char *c = join_lines(code->source, lines);
  g_assert_cmpint(count_words(c, work->calls ? "gemm_6x16(" : "add_product"), ==,
                  work->calls ? 1 : 12);
  int heading = tw_heat_find_heading(&heat, work, "C", "jo");
  g_assert_cmpint(heading, <, lines.at[0]);
  g_assert_cmpstr(code->origins.at[heading].loop, ==, "jo");

  if (tw_run_options_get_venue(&options) != TW_RAN_HERE)
    return;
  g_autoptr(TwAssembly) assembly = tw_assemble(code, &options, NULL, NULL);
  g_autofree char *loop =
      join_lines(assembly->text, tw_assembly_list_hot_lines(arena, assembly, &heat, work));
  g_assert_cmpint(count_words(loop, "vfmadd"), ==, 12);
  g_assert_cmpint(count_words(loop, "mask"), ==, 0);
  work = tw_heat_find_work(&heat, "D", NULL);
  g_autofree char *other =
      join_lines(assembly->text, tw_assembly_list_hot_lines(arena, assembly, &heat, work));
  g_assert_cmpint(count_words(other, "vdiv"), >, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/limit/arithmetic", test_arithmetic_has_the_peak_of_its_kind);
  g_test_add_func("/limit/nearest", test_the_nearest_limit_binds);
  g_test_add_data_func("/shares/twin-loops", "parallel A.i\nparallel B.i",
                       test_shares_of_known_costs);
  g_test_add_data_func("/shares/threads",
                       "split Y.i 64 -> io ii\ncompute_at A Y.io\ncompute_at B Y.io\n"
                       "compute_at C Y.io\nparallel Y.io",
                       test_shares_of_known_costs);
  g_test_add_data_func("/hot/vectors", "unroll C.ii\nvectorize C.ji",
                       test_the_hot_loop_is_that_of_full_tiles);
  g_test_add_data_func("/hot/intrinsic", "tensorize C.k with gemm_6x16",
                       test_the_hot_loop_is_that_of_full_tiles);
  return g_test_run();
}
