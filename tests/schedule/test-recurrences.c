/* What each step makes of a recurrence: its work, its buffers and its refusals. */
#include "tests/schedule/region-cases.h"

#define ROWS(count) ((count)*SIZE * SIZE)
#define STEPS ((SIZE + 1) * SIZE)
#define STRIPS "split Up.x 8 -> xo xi\nreorder Up xo y xi\nvectorize Up.xi\n"
#define TILES "split h.i 8 -> io ii\nvectorize h.ii\nreorder h_sum k ii\n"

/* clang-format off */
static const TwRegionCase CASES[] = {
  {"running/from-the-start", "compute_at S Out.i", "S", ROWS(0.52), "S runs along i from its start again"},
  {"running/resumes", "compute_at S Out.i\nstore_at S root", "S", SIZE, "alloc S: i32[1]"},
  {"running/resumes-in-tiles",
   "split Out.i 8 -> o t\nvectorize Out.t\ncompute_at S Out.o\nstore_at S root", "S", SIZE, "for i < min(8,"},
  {"running/followed", "compute_after Out S.i", "S", SIZE, "alloc S: i32[1]"},
  {"running/shares", "compute_with Out.i S.i\nsplit S.i 4 -> o t\nunroll Out.t", "S", SIZE, "alloc S: i32[1]"},
  {"running/shifted", "split S.i 5 -> o t tail=shift", "S", SIZE + 2, "alloc S: i32[n]"},
  {"running/asks-to-pad", "split S.i 5 -> o t tail=pad", "S", SIZE, "for t < min(5,"},
  {"backwards/resumes", "compute_at S Out.i\nstore_at S root", "S", SIZE, "alloc S: i32[1]"},
  {"backwards/resumes-in-tiles", "split Out.i 8 -> o t\ncompute_at S Out.o\nstore_at S root", "S", SIZE,
   "alloc S: i32[8]"},
  {"backwards/write-cache", "split Out.i 5 -> o t tail=shift\ncache_write Out at Out.o -> C", "C",
   SIZE + 2, "alloc C: i32[5]"},
  {"backwards/strided-cache", "split Out.i 4 -> o t\nreorder Out t o\ncache_write Out at Out.t -> C",
   "C", SIZE, "% 4"},
  {"differences/window", "compute_at P S.i\nstore_at P root", "P", SIZE + 2, "alloc P: i32[4]"},
  {"differences/pack", "split S.i 4 -> o t\npack P at S.o -> R read=2", "R", SIZE, "alloc R: i32[4]"},
  {"fibonacci/ring", "", "F", SIZE + 1, "alloc F: i32[2]"},
  {"columns/strips", STRIPS "parallel Up.xo\ncompute_at Down Up.xo", "Down", ROWS(1), "alloc Down: f32[H, 8]"},
  {"columns/cached", STRIPS "cache_write Up at Up.xo -> C", "C", ROWS(1), "C[H - y, xi]"},
  {"columns/cached-rows", STRIPS "cache_write Up at Up.y -> C", "C", ROWS(1), "alloc C: f32[1, 8]"},
  {"columns/transposed", STRIPS "compute_at Down Up.xo\nreorder_storage Down x y\nprefetch X at Down.y",
   "Down", ROWS(1), "alloc Down: f32[8, H]"},
  {"corner/tiles", "tile Y.y Y.x 3 8 -> yo xo yi xi\nvectorize Y.xi\nparallel Y.xo\ncache_read X at Y.xo -> R",
   "R", ROWS(1), "alloc R: i32[3, 8]"},
  {"corner/fused", "split Y.x 4 -> xo xi\nsplit Y.y 2 -> yo yi\nreorder Y yo xo yi xi\nfuse Y.yi Y.xi -> f",
   "Y", ROWS(1), "for f < 8"},
  {"table/rows", "compute_at S Out.y\nstore_at S root", "S", ROWS(1), "alloc S: i32[4, W]"},
  {"table/followed", "compute_after Out S.y", "S", ROWS(1), "alloc S: i32[4, W]"},
  {"heat/two-rows", "split U.i 8 -> o v\nvectorize U.v\nparallel U.o", "U", STEPS, "alloc U: i32[2, n]"},
  {"heat/copied-row", "cache_read U at U.t -> R", "R", STEPS, "alloc U: i32[1, n]"},
  {"heat/copied-result", "cache_read U at root -> R", "R", SIZE, "alloc R: i32[1, n]"},
  {"heat/shifted", "split U.i 5 -> o v tail=shift", "U", (SIZE + 1) * (SIZE + 2), "alloc U: i32[2, n]"},
  {"few/cones", "split Out.i 16 -> o v\nparallel Out.o\ncompute_at U Out.o", "U", 4.6 * SIZE,
   "alloc U: i32[2, 22]"},
  {"plane/cones", "tile Out.i Out.j 8 8 -> io jo ii ji\ncompute_at U Out.jo", "U", ROWS(3.8),
   "alloc U: i32[2, 10, 10]"},
  {"wave/three-rows", "", "U", STEPS + SIZE, "alloc U: i32[3, n]"},
  {"fields/per-step", "compute_after Energy H.t\ncompute_after Drift H.t", "H", ROWS(1), "alloc H: i32[2, n]"},
  {"fields/shared", "compute_with Energy.t H.t\ncompute_with Drift.t E.t\nsplit E.t 2 -> o v", "E", ROWS(1),
   "alloc E: i32[1, n]"},
  {"leapfrog/cones", "split Out.i 16 -> o v\ncompute_at E Out.o", "H", 3.6 * SIZE, "alloc H: i32[1,"},
  {"network/scalar", "", "h", STEPS, "alloc h_sum: i32[1, 1]"},
  {"network/tiles", TILES "parallel h.io\ncompute_at Gate h.io", "Gate", STEPS, "alloc h_sum: i32[1, 8]"},
  {"network/rows", "compute_at h_sum h.t\nreorder h_sum k i", "h", STEPS, "alloc h: i32[1, n]"},
  {"network/packed", TILES "pack W at root -> P\ncache_write h_sum at h_sum.io -> C", "P", ROWS(1),
   "alloc h: i32[2, n]"},
  {"network/packed-state", "pack h at h.t -> P", "P", STEPS, "alloc P: i32[n]"},
  {"network/factored", "split h.i 2 -> io ii\nsplit h_sum.k 8 -> ko ki\nrfactor h_sum.ki -> P\nvectorize P.ki",
   "P", STEPS * SIZE, "alloc P: i32[1, 1, 8]"},
  {"cell/inlined", "inline Mix\nsplit State.i 4 -> o v\nvectorize State.v", "State", STEPS,
   "alloc State: i32[2, n]"},
  {"cell/inlined-and-back", "inline Mix\nsplit State.i 4 -> o v\ncompute_at Mix root", "Mix", STEPS,
   "alloc Mix: i32[1, 1]"},
  {"cell/reader-inlined", "inline State", "Mix", STEPS, "alloc Mix: i32[2, n]"},
  {"paths/planes", "parallel D.i", "D", STEPS * SIZE, "alloc D: i32[2, n, n]"},
  {"solve/factored", "split x_sum.j 4 -> jo ji\nrfactor x_sum.ji -> P\nvectorize P.ji", "P", ROWS(1),
   "alloc P: i32[1, 4]"},
  {"solve_many/resumes", "split Out.j 8 -> jo ji\nreorder Out jo i ji\nparallel Out.jo\ncompute_at X Out.i\n"
   "store_at X Out.jo\nreorder X_sum k j\nvectorize X_sum.j", "X", ROWS(1), "alloc X: i32[n, 8]"},
};

/* The name, the steps, and words of the refusal. */
static const char *const REFUSALS[][3] = {
  {"running/inline", "inline S", "S own earlier inlined"},
  {"cell/inline-both", "inline Mix\ninline State", "State own earlier"},
  {"running/inside-itself", "compute_at S S.i", "S inside own loops"},
  {"network/unshared-time", "reorder h_sum k t", "h_sum before computed"},
  {"network/inside-a-sum", "compute_at h h_sum.k", "share 3 loops"},
  {"fields/shared-too-far", "compute_with H.j E.i", "E before computed"},
  {"heat/cached-steps", "split U.t 2 -> o v\ncache_write U at U.o -> C", "U before written back C"},
  {"fields/copied-too-soon", "cache_read E at E.t -> R", "R E before computed"},
  {"table/threads", "compute_at S Out.y\nstore_at S root\nparallel Out.y", "S parallel"},
};
/* clang-format on */

static void test_refusal(const void *data) {
  const char *const *test = data;
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = tw_try_region_steps(test[0], test[1], &error);
  g_assert_null(schedule);
  tw_test_assert_error(error, 0, test[2]);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_autoptr(TwProgram) kernels = tw_add_region_cases(
      "/recurrences/", "tests/schedule/recurrences.tw", CASES, G_N_ELEMENTS(CASES));
  for (size_t i = 0; kernels && i < G_N_ELEMENTS(REFUSALS); i++) {
    g_autofree char *name = g_strconcat("/recurrences/refused/", REFUSALS[i][0], NULL);
    g_test_add_data_func(name, REFUSALS[i], test_refusal);
  }
  return g_test_run();
}
