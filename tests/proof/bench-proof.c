/* How long the proof takes: on a packed matmul, and as a pipeline grows. */
#include "core/proof/proof.h"
#include "tests/support/support.h"

#include <math.h>
#include <time.h>

enum { ROUNDS = 9 };

static const char PACKED_MATMUL[] = "kernel matmul(A: f32[M, K], B: f32[K, N]) -> C {\n"
                                    "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n"
                                    "}\n"
                                    "schedule matmul {\n"
                                    "  split C.j 1024 -> jc jt\n"
                                    "  split C.jt 16 -> jr ji\n"
                                    "  split C.i 96 -> ic it\n"
                                    "  split C.it 6 -> ir ii\n"
                                    "  split C.k 256 -> kc kk\n"
                                    "  reorder C jc kc ic jr ir kk ii ji\n"
                                    "  pack B at C.kc -> Bp\n"
                                    "  pack A at C.ic -> Ap\n"
                                    "  cache_write C at C.ir -> Cl\n"
                                    "  unroll C.ii\n"
                                    "  vectorize C.ji\n"
                                    "  parallel C.ic\n"
                                    "}\n";

/* Stencils in a row. Every second one is computed in the vectorized tiles of the next. */
static TwSchedule *make_pipeline(int stages) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "kernel pipeline(S0: f32[H, W + %d]) -> S%d {\n", stages, stages);
  for (int i = 1; i <= stages; i++)
    g_string_append_printf(text, "  S%d[y < H, x < W + %d] = S%d[y, x] + S%d[y, x + 1]\n", i,
                           stages - i, i - 1, i - 1);
  g_string_append(text, "}\nschedule pipeline {\n");
  for (int i = 2; i <= stages; i += 2)
    g_string_append_printf(
        text, "  split S%d.x 8 -> xo xi\n  vectorize S%d.xi\n  compute_at S%d S%d.xo\n", i, i,
        i - 1, i);
  return tw_test_schedule(g_string_append(text, "}\n")->str);
}

static double time_proof(const TwSchedule *schedule) {
  clock_t start = clock();
  g_autoptr(TwProof) proof = tw_prove(tw_schedule_get_nest(schedule), (TwBindings){0}, NULL, NULL);
  g_assert_cmpint(proof->outcome, ==, TW_PROOF_ALL_SIZES);
  return 1000.0 * (double)(clock() - start) / CLOCKS_PER_SEC;
}

int main(void) {
  g_autoptr(TwSchedule) matmul = tw_test_schedule(PACKED_MATMUL);
  g_autoptr(TwSchedule) ten = make_pipeline(10);
  g_autoptr(TwSchedule) hundred = make_pipeline(100);
  double best[] = {INFINITY, INFINITY, INFINITY};
  for (int round = 0; round < ROUNDS; round++) {
    best[0] = fmin(best[0], time_proof(matmul));
    best[1] = fmin(best[1], time_proof(ten));
    best[2] = fmin(best[2], time_proof(hundred));
  }
  g_print("Proof for all sizes, best of %d, processor time\n", ROUNDS);
  g_print("packed matmul  %7.1f ms   (goal: 100 ms)\n", best[0]);
  g_print("10 stages      %7.1f ms\n", best[1]);
  g_print("100 stages     %7.1f ms   %.1f times 10 stages (goal: 15)\n", best[2],
          best[2] / best[1]);
  return 0;
}
