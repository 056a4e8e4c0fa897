/* How long the compiler takes between an edit and its result. */
#include "codegen/runner/generate.h"
#include "core/proof/proof.h"
#include "tests/support/support.h"

#include <stdio.h>
#include <time.h>

enum { RUNS = 31 };

static int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double find_median(double values[RUNS]) {
  qsort(values, RUNS, sizeof *values, compare_doubles);
  return values[RUNS / 2];
}

/* In milliseconds of processor time, which other programs disturb less. */
static double time_once(void (*work)(const void *), const void *data) {
  clock_t start = clock();
  work(data);
  return 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC;
}

static double time_median(void (*work)(const void *), const void *data) {
  double times[RUNS];
  for (int i = 0; i < RUNS; i++)
    times[i] = time_once(work, data);
  return find_median(times);
}

static void emit(const TwSchedule *schedule) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TwCode) code = tw_generate(schedule, NULL, "kernel.h", &error);
  g_assert_no_error(error);
}

static void apply_last_step_and_emit(const void *schedule) {
  g_autofree char *line =
      tw_step_format(tw_schedule_get_step(schedule, tw_schedule_count_steps(schedule) - 1));
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) again =
      tw_schedule_apply(tw_schedule_get_parent(schedule), line, NULL, &error);
  g_assert_no_error(error);
  emit(again);
}

static void prove(const void *schedule) {
  g_autoptr(TwProof) proof = tw_prove(tw_schedule_get_nest(schedule), (TwBindings){0}, NULL, NULL);
  g_assert_cmpint(proof->outcome, ==, TW_PROOF_ALL_SIZES);
}

/* Stencils in a chain, each split and vectorized, and every second one computed in the next. */
static TwSchedule *make_pipeline(int stages) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "kernel chain(S0: f32[H, W + %d]) -> S%d {\n", stages, stages);
  for (int i = 1; i <= stages; i++)
    g_string_append_printf(text, "S%d[y < H, x < W + %d] = S%d[y, x] + S%d[y, x + 1]\n", i,
                           stages - i, i - 1, i - 1);
  g_string_append(text, "}\nschedule chain {\n");
  for (int i = 2; i <= stages; i += 2)
    g_string_append_printf(text, "split S%d.x 8 -> xo xi\nvectorize S%d.xi\ncompute_at S%d S%d.y\n",
                           i, i, i - 1, i);
  g_string_append(text, "}\n");
  return tw_test_schedule(text->str);
}

/* A file whose stages each have two steps. They all read the input, or each the one before it. */
static char *write_many_steps(int stages, bool is_chain) {
  GString *text = g_string_new("kernel many(S0: f32[n]) -> ");
  for (int i = is_chain ? stages : 1; i <= stages; i++)
    g_string_append_printf(text, "S%d%s", i, i < stages ? ", " : " {\n");
  for (int i = 1; i <= stages; i++)
    g_string_append_printf(text, "S%d[i < n] = S%d[i] + %d\n", i, is_chain ? i - 1 : 0, i);
  g_string_append(text, "}\nschedule many {\n");
  for (int i = 1; i <= stages; i++)
    g_string_append_printf(text, "split S%d.i 8 -> io ii\nvectorize S%d.ii\n", i, i);
  return g_string_free(g_string_append(text, "}\n"), FALSE);
}

static void export_text(const void *text) {
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  emit(schedule);
}

static void report(const char *work, double value, const char *unit, double goal) {
  printf("| %-58s | %7.2f %s | %3.0f %s | %s |\n", work, value, unit, goal, unit,
         value > goal ? "short" : "");
}

/* Reports the ratio of the times, and returns the larger one. */
static double compare_sizes(const char *title, void (*work)(const void *), const void *small,
                            const void *large) {
  double times[RUNS], ratios[RUNS];
  for (int i = 0; i < RUNS; i++) { /* in turns, since the machine's speed drifts */
    times[i] = time_once(work, large);
    ratios[i] = times[i] / time_once(work, small);
  }
  g_autofree char *line = g_strdup_printf("%s (%.1f ms)", title, find_median(times));
  report(line, find_median(ratios), "x ", 15);
  return find_median(times);
}

static void time_many_steps(bool is_chain) {
  const char *kind = is_chain ? "chained" : "independent";
  g_autofree char *few = write_many_steps(100, is_chain);
  g_autofree char *many = write_many_steps(1000, is_chain);
  g_autofree char *ratio = g_strdup_printf("2,000 steps over 200, %s stages", kind);
  g_autofree char *total = g_strdup_printf("2,000 steps on 1,000 %s stages, text to C", kind);
  report(total, compare_sizes(ratio, export_text, few, many) / 1e3, "s ", 3);
}

/* It takes another file in place of the matmul. */
int main(int argc, char **argv) {
  g_autofree char *path = argc > 1 ? g_strdup(argv[1]) : tw_test_path("data/examples/matmul.tw");
  g_autofree char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_autoptr(TwSchedule) matmul = tw_test_schedule(text);
  puts("| Work | Median | Goal | Remarks |\n| --- | --- | --- | --- |");
  report("packed matmul, a step and its C", time_median(apply_last_step_and_emit, matmul), "ms",
         16);
  report("packed matmul, the proof", time_median(prove, matmul), "ms", 100);

  g_autoptr(TwSchedule) few = make_pipeline(10);
  g_autoptr(TwSchedule) many = make_pipeline(100);
  compare_sizes("100 stages over 10, a step and its C", apply_last_step_and_emit, few, many);
  compare_sizes("100 stages over 10, the proof", prove, few, many);
  time_many_steps(false);
  time_many_steps(true);
  return 0;
}
