/* Input beyond a limit is refused with the limit named, under a cap of 1 GiB of memory. The
 * log has the processor time that reading each text took. */
#include "tests/support/support.h"

#include <sys/resource.h>

/* `head`, then `part` so many times, with $ as its number and @ as the one before, then `tail`. */
typedef struct {
  const char *name;
  const char *head;
  const char *part;
  int count;
  const char *tail;
  const char *words; /* of the refusal; NULL if it is within the limits */
} Case;

#define KERNEL "kernel k(A: f32[n]) -> B {\n"

static const Case cases[] = {
    {"bytes", "", "# comment comment comment\n", 200000, "", "4 MiB"},
    {"tokens", "const t: u8[600000] = [", "1,", 600000, "]", "tokens"},
    {"name", "const ", "a", 300, " = 1", "200 characters"},
    {"parentheses", KERNEL "B[] = ", "(", 500000, "", "1000 levels"},
    {"signs", KERNEL "B[] = ", "- ", 500000, "1 }", "1000 levels"},
    {"terms", KERNEL "B[] = 1", " + 1", 400000, "}", "1000 levels"},
    {"lists", "const t: f32[1] = ", "[", 500000, "", "1000 levels"},
    {"stages", KERNEL, "S$[] = 1\n", 1500, "B[] = 1 }", "1000 stages"},
    {"long-pipeline", KERNEL "S0[i < n] = A[i]\n", "S$[i < n] = S@[i] + 1\n", 990, "B[] = 1 }",
     NULL},
    {"kernels", "", "kernel k$() -> B { B[] = 1 }\n", 3000, "", "2000"},
    {"sizes", "kernel k(", "n$: size,", 100, ") -> B { B[] = 1 }", "64 sizes"},
    {"rank", KERNEL "B[", "a$ < 1,", 20, "] = 1 }", "16 axes"},
    {"steps", KERNEL "B[] = 1 }\nschedule k {\n", "unroll B.i\n", 3000, "}", "2000 steps"},
    {"doubling-constants", "const c0 = 1\n", "const c$ = c@ + c@\n", 100, KERNEL "B[] = c100 }",
     "operations"},
    {"chained-constants", "const c0 = 1\n", "const c$ = c@ + 1\n", 1900, KERNEL "B[] = c1900 }",
     "limit"},
    {"table", "const t[i < 100000, j < 100000] = 1", "", 0, "", "1048576 elements"},
    {"huge-table", "const t: f64[1 << 40, 1 << 40] = [1]", "", 0, "", "limit"},
    {"table-work", "const t[i < 1000] = sum(k < 1000000000, k)", "", 0, "", "20000000 operations"},
    {"table-math", "const t[i < 1000000] = sin(f64(i))", "", 0, "", NULL},
    {"bounds-check", KERNEL "B[i < n] = A[0", " + min(i, $)", 300, "] }", "bounds"},
    {"extent", KERNEL "B[i < n * 9223372036854775807] = 1 }", "", 0, "", "2^61"},
};

#define SCHEDULE KERNEL "B[a0 < n] = A[a0] }\nschedule k {\n"

static const Case schedule_cases[] = {
    {"caches", SCHEDULE "cache_read A at root -> R0\n", "cache_read R@ at root -> R$\n", 1900, "}",
     "256 stages"},
    {"splits", SCHEDULE, "split B.a@ 2 -> a$ b$\n", 100, "}", "10 loops"},
    {"fuses", SCHEDULE, "split B.a@ 3 -> b$ c$\nfuse B.b$ B.c$ -> a$\n", 200, "}", "limit"},
    {"lanes", SCHEDULE "split B.a0 100000 -> a b\nvectorize B.b }", "", 0, "", "256 lanes"},
    {"inlining",
     "schedule k {\n inline S1\n inline S2\n inline S3\n inline S4\n inline S5\n}\n" KERNEL
     "S0[i < 6000000] = f32(i)\n",
     "S$[i < 6000000 / (1 << (3 * $))] = S@[8 * i] + S@[8 * i + 1] + S@[8 * i + 2] + "
     "S@[8 * i + 3] + S@[8 * i + 4] + S@[8 * i + 5] + S@[8 * i + 6] + S@[8 * i + 7]\n",
     6, "B[] = S6[0] }", "20000 operations"},
};

static char *build_text(const Case *test) {
  GString *text = g_string_new(test->head);
  for (int i = 1; i <= test->count; i++)
    for (const char *at = test->part; *at; at++)
      if (*at == '$' || *at == '@')
        g_string_append_printf(text, "%d", *at == '$' ? i : i - 1);
      else
        g_string_append_c(text, *at);
  return g_string_free(g_string_append(text, test->tail), false);
}

static void test_limit(const void *data) {
  const Case *test = data;
  g_autofree char *text = build_text(test);
  g_autoptr(GError) error = NULL;
  clock_t start = clock();
  g_autoptr(TwProgram) program = tw_program_parse(text, "test.tw", &error);
  g_test_message("%.3f s", (double)(clock() - start) / CLOCKS_PER_SEC);
  g_assert_true(!program != !error);
  if (!test->words) {
    tw_test_assert_no_error(error);
    return;
  }
  tw_test_assert_error(error, 0, "limit");
  tw_test_assert_error(error, 0, test->words);
}

static void test_schedule_limit(const void *data) {
  const Case *test = data;
  g_autofree char *text = build_text(test);
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_test_try_schedule(text, &error));
  tw_test_assert_error(error, 0, "limit");
  tw_test_assert_error(error, 0, test->words);
}

static void test_import_depth(void) {
  for (int i = 0; i < 40; i++) {
    g_autofree char *name = g_strdup_printf("%d.tw", i);
    g_autofree char *text = g_strdup_printf("import \"%d.tw\"\nimport \"%d.tw\"", i + 1, i + 1);
    g_free(tw_test_write(name, text));
  }
  g_autofree char *path = tw_test_write("0.tw", NULL);
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_program_load(path, &error));
  tw_test_assert_error(error, 1, "limit 32");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
#ifndef __SANITIZE_ADDRESS__
  setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30});
#endif
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = g_strconcat("/language/limits/", cases[i].name, NULL);
    g_test_add_data_func(path, &cases[i], test_limit);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(schedule_cases); i++) {
    g_autofree char *path = g_strconcat("/language/limits/schedule/", schedule_cases[i].name, NULL);
    g_test_add_data_func(path, &schedule_cases[i], test_schedule_limit);
  }
  g_test_add_func("/language/limits/import-depth", test_import_depth);
  return g_test_run();
}
