/* Alignment, memories, single reads and writes, tables, and the choice of an impl. */
#include "codegen/runner/check.h"
#include "codegen/runner/generate.h"
#include "tests/intrinsics/helpers.h"

#define TWICE "kernel twice(x: f32[N]) -> z { z[i < N] = x[i] + x[i] }\n"
#define OP(demands, text)                                                                          \
  "intrinsic op(a: f32[n]) -> c {\n" demands "\n c[i < n] = a[i] + a[i]\n impl generic {\n body "  \
  "\"\"\"for (int i = 0; i < n; i++) c[i] = " text ";\"\"\"\n }\n}\n"
#define SRAM "memory sram { capacity 128 }\n"
#define BY_16 "split z.i 16 -> io ii\n"
#define TENSORIZE "tensorize z.ii with op\n"
#define BUS                                                                                        \
  "intrinsic bus(p: f32[]) -> v {\n v[] = p[]\n impl generic { body \"\"\"*v = "                   \
  "p_base[p_offset];\"\"\" }\n}\n"
#define FILTER                                                                                     \
  "kernel filter(x: f32[N + 2]) -> z {\n const taps: f32[3] = [0.25, 0.5, 0.125]\n"                \
  " z[i < N] = sum(k < 3, taps[k] * x[i + k])\n}\n"

typedef struct {
  const char *name;
  const char *text;
  const char *steps;
  const char *words; /* of the refusal; NULL if the schedule is right */
} Case;

static const Case cases[] = {
    {"align/input", TWICE OP("align a 32", "2 * a[i]"), BY_16 TENSORIZE, "x aligned 4 32"},
    {"align/arranged", TWICE OP("align a 256", "(uintptr_t)a % 256 ? 0 : 2 * a[i]"),
     BY_16 "cache_read x at z.io -> r\n" TENSORIZE, NULL},
    {"align/proved", TWICE OP("align a 64", "(uintptr_t)a % 64 ? 0 : 2 * a[i]"),
     BY_16 "cache_read x at root -> r\n" TENSORIZE, NULL},
    {"align/offset", TWICE OP("align a 128", "2 * a[i]"),
     BY_16 "cache_read x at root -> r\n" TENSORIZE, "starts 128"},
    {"scope/missing", TWICE SRAM OP("scope a sram", "2 * a[i]"), BY_16 TENSORIZE, "global sram"},
    {"scope/fits", TWICE SRAM OP("scope a sram", "2 * a[i]"),
     BY_16
     "cache_read x at z.io -> r scope=sram\ncache_write z at z.io -> w scope=sram\n" TENSORIZE,
     NULL},
    {"scope/full", TWICE SRAM,
     "split z.i 17 -> io ii\ncache_read x at z.io -> r scope=sram\ncache_write z at z.io -> w "
     "scope=sram",
     "sram 128 136"},
    {"scope/unbounded", TWICE SRAM, "cache_read x at root -> r scope=sram", "grows sram"},
    {"access/guarded",
     "kernel f(x: f32[N]) -> z { z[i < N + 2] = select(1 <= i <= N and x[i - 1] > 0, x[i - 1], 0) "
     "}\n" BUS,
     "replace_load x with bus\nreplace_store z with bus", NULL},
    {"access/reduction", FILTER BUS,
     "replace_load x with bus\nreplace_load z with bus\nreplace_store z with bus", NULL},
    {"access/vectorized", TWICE BUS, BY_16 "vectorize z.ii\nreplace_load x with bus", NULL},
    {"access/cache", TWICE BUS,
     BY_16 "cache_read x at z.io -> r\nreplace_load r with bus\nreplace_store r with bus", NULL},
    {"access/type", "kernel f(x: i32[N]) -> z { z[i < N] = x[i] }\n" BUS, "replace_load x with bus",
     "i32 f32"},
    {"access/no-copy", TWICE, "replace_load x with copy_f32", "one element"},
    {"access/none-left", TWICE BUS, "tensorize z.i with add_f32\nreplace_load x with bus",
     "no single read"},
    {"tables/inlined", FILTER, "pass inline_constants", NULL},
    {"tables/hoisted", FILTER, "pass hoist_constants", NULL},
};

static void test_case(gconstpointer data) {
  const Case *test = data;
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = try_schedule_with(test->text, test->steps, &error);
  if (test->words) {
    tw_test_assert_error(error, 0, test->words);
    return;
  }
  g_assert_no_error(error);
  assert_right(schedule, "generic");
}

static TwCode *generate(const char *text, const char *steps, const char *target) {
  g_autoptr(TwSchedule) schedule = schedule_with(text, steps);
  TwPassConfig config = TW_PASS_CONFIG_INIT;
  config.target = target;
  g_autoptr(GError) error = NULL;
  TwCode *code = tw_generate(schedule, &config, "k.h", &error);
  g_assert_no_error(error);
  return code;
}

static void test_table_passes(void) {
  g_autoptr(TwCode) plain = generate(FILTER, "", "generic");
  assert_contains(plain->source, "static const float taps");
  g_autoptr(TwCode) inlined = generate(FILTER, "pass inline_constants", "generic");
  g_assert_null(strstr(inlined->source, "taps["));
  g_autoptr(TwCode) kept = generate(FILTER, "pass inline_constants limit=2", "generic");
  assert_contains(kept->source, "static const float taps");
  g_autoptr(TwCode) hoisted = generate(FILTER, "pass hoist_constants", "generic");
  assert_contains(hoisted->header, "*taps");
}

static void test_selection(void) {
  const char *text = TWICE "intrinsic op(a: f32[n]) -> c {\n c[i < n] = a[i] + a[i]\n"
                           " impl avx2 { body \"\"\"/* by avx2 */\"\"\" }\n"
                           " impl board { body \"\"\"/* by board */\"\"\" }\n}\n";
  static const char *const choices[][2] = {
      {"avx2", "by avx2"}, {"avx512", "by avx2"}, {"board", "by board"}};
  for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
    g_autoptr(TwCode) code = generate(text, BY_16 TENSORIZE, choices[i][0]);
    assert_contains(code->source, choices[i][1]);
  }
  g_autoptr(TwCode) loops = generate(text, BY_16 TENSORIZE, "neon");
  g_assert_null(strstr(loops->source, "/* by"));
  assert_contains(loops->exports.at[0].func->notes.at[0], "runs as loops");
}

static void test_wrong_text_is_blamed(void) {
  g_autoptr(TwSchedule) schedule =
      schedule_with(TWICE OP("", "i == 2 ? 0 : 2 * a[i]"), BY_16 TENSORIZE);
  g_autoptr(TwCheck) check = tw_check(schedule, &TW_RUN_OPTIONS_INIT, NULL, NULL, NULL);
  g_assert_false(check->passed);
  g_assert_cmpstr(check->failure.intrinsic, ==, "op");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  ADD_CASES("/", cases, test_case);
  g_test_add_func("/tables/code", test_table_passes);
  g_test_add_func("/selection", test_selection);
  g_test_add_func("/blame", test_wrong_text_is_blamed);
  return g_test_run();
}
