/* How well the cost model ranks schedules, against their measured times on one thread. */
#include "codegen/runner/bench.h"
#include "core/insight/cost.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdio.h>

typedef struct {
  const char *kernel;
  const char *schedules[12]; /* steps, with `;` between them; ends in NULL */
} Subject;

#define TILE(rows, columns)                                                                        \
  "tile C.i C.j " #rows " " #columns " -> io jo ii ji; reorder C jo io k ii ji; "
#define MARKS "vectorize C.ji; unroll C.ii"
#define ROWS "split out.x 16 -> xo xi; vectorize out.xi; split bx.x 16 -> xo xi; vectorize bx.xi"

static const Subject subjects[] = {
    {"kernel matmul(A: f32[M, K], B: f32[K, N]) -> C {\n"
     "  sample M = 380, N = 384, K = 512\n"
     "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n}\n",
     {"", "reorder C k j", "reorder C k j; split C.j 8 -> jo ji; vectorize C.ji", TILE(1, 8) MARKS,
      TILE(4, 8) MARKS, TILE(6, 16) MARKS, TILE(6, 16) MARKS "; pack B at C.jo -> P",
      TILE(6, 40) MARKS, TILE(6, 16) "tensorize C.k with gemm_6x16"}},
    {"kernel blur(in: u16[H + 2, W + 2]) -> out {\n"
     "  sample H = 1920, W = 2560\n"
     "  bx[y < H + 2, x < W] = (in[y, x] + in[y, x + 1] + in[y, x + 2]) / 3\n"
     "  out[y < H, x < W] = (bx[y, x] + bx[y + 1, x] + bx[y + 2, x]) / 3\n}\n",
     {"", "reorder out x y", "inline bx", ROWS, ROWS "; compute_at bx out.y",
      ROWS "; compute_at bx out.y; store_at bx root",
      "inline bx; split out.x 16 -> xo xi; vectorize out.xi"}},
    {"kernel row_sums(A: f32[M, N]) -> S {\n"
     "  sample M = 500, N = 1000\n"
     "  S[i < M] = sum(j < N, A[i, j])\n}\n",
     {"", "reorder S j i", "split S.i 4 -> io ii; reorder S j ii; unroll S.ii",
      "split S.i 8 -> io ii; reorder S j ii; vectorize S.ii",
      "split S.j 8 -> jo ji; rfactor S.ji -> P; vectorize P.ji",
      "split S.j 32 -> jo ji; rfactor S.ji -> P; vectorize P.ji"}},
};

typedef struct {
  double cycles;
  double seconds;
} Result;

static Result measure(const char *kernel, const char *steps) {
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = "avx2";
  options.threads = 1;
  TwMachine machine = tw_machine_from_host(tw_host_get_local(), options.passes.target);
  g_autofree char *text = g_strdup_printf("%sschedule %.*s {\n%s\n}\n", kernel,
                                          (int)strcspn(kernel + 7, "("), kernel + 7, steps);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(g_strdelimit(text, ";", '\n'));
  g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
  g_autoptr(GError) error = NULL;
  TwTiming timing;
  tw_bench(schedule, &options, NULL, NULL, &timing, &error);
  tw_test_assert_no_error(error);
  return (Result){tw_insight_estimate_cost(insight, &machine).cycles, timing.seconds};
}

/* The canvas works out a nest's insight for each preview of a drag. */
static void time_analysis(void) {
  g_autofree char *path = tw_test_path("data/examples/matmul.tw");
  g_autofree char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  TwMachine machine = tw_machine_from_host(tw_host_get_local(), NULL);
  int64_t counting = INT64_MAX;
  int64_t costing = INT64_MAX;
  for (int i = 0; i < 20; i++) {
    int64_t start = g_get_monotonic_time();
    g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
    int64_t counted = g_get_monotonic_time();
    tw_insight_estimate_cost(insight, &machine);
    int64_t costed = g_get_monotonic_time();
    counting = MIN(counting, counted - start);
    costing = MIN(costing, costed - counted);
  }
  printf("On the packed matmul, the counts take %.2f ms and the cost %.2f ms.\n",
         (double)counting / 1e3, (double)costing / 1e3);
}

int main(void) {
  time_analysis();
  int pairs = 0;
  int ordered = 0;
  printf("%10s %10s  steps\n", "Mcycles", "ms");
  for (size_t s = 0; s < G_N_ELEMENTS(subjects); s++) {
    Result results[G_N_ELEMENTS(subjects[s].schedules)];
    for (int i = 0; subjects[s].schedules[i]; i++) {
      results[i] = measure(subjects[s].kernel, subjects[s].schedules[i]);
      printf("%10.2f %10.3f  %s\n", results[i].cycles / 1e6, results[i].seconds * 1e3,
             subjects[s].schedules[i]);
      for (int j = 0; j < i; j++) {
        double measured = log(results[i].seconds / results[j].seconds);
        if (fabs(measured) < log(1.25))
          continue;
        pairs++;
        ordered += measured * log(results[i].cycles / results[j].cycles) > 0;
      }
    }
  }
  printf("Of %d pairs that differ by a quarter or more, the model orders %d rightly.\n", pairs,
         ordered);
  return 0;
}
