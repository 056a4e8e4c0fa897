/* Regions that are easily too large. */
#include "tests/schedule/region-cases.h"

#define ROWS(count) ((count)*SIZE * SIZE)
#define PIXELS "fuse S.y S.x -> p\nsplit S.p 6 -> po pi"
#define STRIPS "split Out.y 8 -> yo yi\ncompute_at G Out.yo\n"

/* clang-format off */
static const TwRegionCase CASES[] = {
  {"wrap/rows", "compute_at G Out.y", "G", ROWS(3), "alloc G: f32[3, W]"},
  {"edges/rows", "compute_at G Out.y", "G", 2 * SIZE, "alloc G"},
  {"wrap/strips", STRIPS, "G", ROWS(1.25), "alloc G: f32[10, W]"},
  {"wrap/stored", "compute_at G Out.y\nstore_at G root", "G", ROWS(1), "alloc G: f32[H, W]"},
  {"torus/tiles", "tile Out.y Out.x 8 8 -> yo xo yi xi\ncompute_at G Out.xo\ncompute_at F Out.xo",
   "F", ROWS(2), "alloc F: f32[12, 10]"},
  {"mirror/strips", STRIPS, "G", ROWS(1.25), "alloc G: f32[10, W]"},
  {"mirror/slides", "compute_at G Out.y\nstore_at G root", "G", ROWS(1.1), "alloc G: f32[4, W]"},
  {"flip/chain", "compute_at G Out.y\ncompute_at F Out.y", "F", ROWS(3), "alloc F: f32[3, 1, W]"},
  {"flip/write-cache", STRIPS "compute_at F G.y\ncache_write G at G.y -> sums", "F", ROWS(2.2),
   "alloc G: f32[3, 8, 5]"},
  {"symmetric/row-and-column", "compute_at G Out.i", "G", ROWS(2), "alloc G: i32[2, 1, n]"},
  {"gram/tiles", "tile Out.i Out.j 2 4 -> io jo ii ji\ncache_read A at Out.jo -> R", "R",
   ROWS(6.0 * SIZE / 8), "alloc R: f32[2, 4, K]"},
  {"gram/overlap", "cache_read A at Out.i -> R", "R", ROWS(SIZE), "All of A is copied to R again"},
  {"gram/pack-after-a-reorder", "pack A at Out.j -> R read=1\nreorder Out k j", "R", ROWS(SIZE),
   "alloc R: f32[1]"},
  {"gram/packs-that-change-order",
   "pack A at Out.j -> R read=1\npack R at Out.k -> Q\nreorder Out k j", "R", ROWS(SIZE),
   "alloc R: f32[1]"},
  {"gram/pack-after-a-tile", "pack A at Out.i -> R read=2\ntile Out.i Out.j 2 4 -> io jo ii ji", "R",
   ROWS(SIZE), "alloc R: f32[4, K]"},
  {"trailing/asks-to-pad", "split Out.j 4 -> o t tail=pad\ncompute_at G Out.i", "G", 3 * SIZE,
   "alloc G: f32[1, 3]"},
  {"folded/fused-point", "fuse G.i G.j -> f\ncompute_at G Out.k", "G", ROWS(32), "alloc G: u8[1, 1]"},
  {"crossing/pack-of-a-cache",
   "split Out.i 4 -> io ii\nsplit Out.k 2 -> ko ki\nreorder Out ko io ki ii\nsplit Out.ko 16 -> kb ko\n"
   "cache_read A at root -> R\npack A at Out.ii -> P read=1", "R", ROWS(1), "alloc R: u8[n, m]"},
  {"resize/taps", "compute_at G Out.y", "G", ROWS(4), "alloc G: f32[4, W]"},
  {"resize/strips", STRIPS, "G", ROWS(4), "alloc G: f32[32, W]"},
  {"zoom/chain", "compute_at G Out.y\ncompute_at F Out.y", "F", ROWS(3), "alloc F: f32[3, W]"},
  {"lookup/reduction", "split Out.i 4 -> o t\ncompute_at G Out.o\ncache_read E at Out.o -> R", "R",
   ROWS(1), "alloc G: f32[4, 6]"},
  {"lookup/rfactor", "split G.d 4 -> o t\nrfactor G.t -> F\ncompute_at G Out.i\ncompute_at F Out.i", "F",
   6 * SIZE * SIZE, "alloc F: f32[1, 6, 4]"},
  {"lookup/write-cache", "compute_at G Out.i\nsplit G.c 4 -> o t tail=pad\ncache_write G at G.o -> R",
   "G", 6 * SIZE * SIZE, "alloc G: f32[1, 6]"},
  {"lookup/packed-weights", "split Out.i 4 -> o t\ncompute_at G Out.o\npack B at root -> P", "G",
   6 * SIZE * SIZE, "alloc G: f32[4, 6]"},
  {"flip/packed-weights", STRIPS "pack B at root -> P", "G", ROWS(5 * 2.2), "alloc G: f32[3, 8, 5]"},
  {"staged/index-beside", "split Out.y 8 -> yo yi\ncompute_at Row Out.yo\ncompute_at G Out.yo", "G",
   ROWS(1), "alloc G: f32[8, W]"},
  {"offsets/slides", "compute_at G Out.y\nstore_at G root", "G", ROWS(1.2), "alloc G: i32[8, W]"},
  {"flow/rows", "compute_at G Out.y", "G", ROWS(5), "alloc G: f32[5, W]"},
  {"relayed/rows", "compute_at G Out.y", "G", ROWS(5), "alloc G: f32[5, W]"},
  {"toned/rows", "compute_at G Out.y", "G", ROWS(1), "alloc G: u8[1, W]"},
  {"toned/half-of-a-table", "cache_read curve at root -> R", "R", 128, "alloc R: f32[128]"},
  {"reach/rows", "compute_at G Out.y", "G", ROWS(SIZE + 1), "alloc G: f32[R + 1, W]"},
  {"circular/taps", "compute_at G Out.y", "G", ROWS(1), "alloc G: f32[K]"},
  {"dilated/taps", "compute_at G Out.y", "G", ROWS(3), "alloc G: f32[3, W]"},
  {"stuffed/odd-rows", "compute_at G Out.y", "G", ROWS(1), "if y % 2 == 0"},
  {"band/row", "compute_at S Out.i", "S", 5 * SIZE, "alloc S: f32[1, 5]"},
  {"band/root", "", "S", 6 * SIZE, "for j < min(n, i + 3)"},
  {"blocks/root", "", "S", 7 * SIZE, "if i / 4 == j / 4 or j < 2"},
  {"causal/chain", "", "S", ROWS(4 * SIZE * 0.52), "for j < i + 1"},
  {"causal/vectors", "split S.j 8 -> jo ji\nreorder S d ji\nvectorize S.ji", "S",
   ROWS(4 * SIZE * 0.6), "vectorized for ji < min(8, n - 8 * jo)"},
  {"causal/vectors-in-a-row", "compute_at T Out.i\nsplit T.j 8 -> jo ji\nvectorize T.ji", "T",
   ROWS(SIZE * 0.6), "vectorized for ji < min(8, n - 8 * jo)"},
  {"causal/tiles", "tile S.i S.j 4 8 -> io jo ii ji\ncache_write S at S.jo -> sums\n"
   "fuse S.b S.io -> f\nparallel S.f", "S", ROWS(4 * SIZE * 0.62), "for ji < min(8, n - 8 * jo)"},
  {"pointwise/fused-cache", PIXELS "\ncache_write S at S.po -> T\ncompute_after Out S.po", "Out",
   ROWS(4), "alloc T: f32[1, 6, 4]"},
  {"pointwise/fused-and-shifted", PIXELS " tail=shift\ncache_write S at S.po -> T", "T", ROWS(4),
   "alloc T: f32[1, 6, 4]"},
  {"pointwise/fused-in-a-reduction", PIXELS "\nreorder S c po pi o\ncache_write S at S.po -> T", "T",
   ROWS(2 * 4 * SIZE), "alloc T: f32[1, 6, 4]"},
  {"pointwise/fused-chain", "fuse Out.y Out.x -> p\nsplit Out.p 6 -> po pi\ncompute_at S Out.po\n"
   "cache_read A at Out.po -> R", "R", ROWS(SIZE), "alloc R: f32[1, 6, C]"},
  {"window/fused-taps", "fuse Out.y Out.x -> p\nsplit Out.p 6 -> po pi\ncompute_at G Out.po", "G",
   ROWS(3 * 4), "alloc G: f32[4, 6]"},
  {"sampled/points", "split Out.i 16 -> o t\ncompute_at G Out.o", "G", 2 * 3 * SIZE, "alloc G: f32[2, 1, 16]"},
  {"reshaped/tiles", "split Out.i 16 -> o t\ncompute_at G Out.o", "G", SIZE, "alloc G: f32[1, 16]"},
  {"turned/strips", STRIPS, "G", ROWS(1.25), "alloc G: f32[10, W]"},
  {"rolling/rows", "compute_at G Out.y", "G", ROWS(5), "alloc G: f32[5, W]"},
  {"alternating/strips", STRIPS, "G", ROWS(1), "alloc G: f32[8, W]"},
  {"dead/branch", "compute_at G Out.j", "G", SIZE, "alloc G: f32[1, 1]"},
  {"anywhere/noted", "compute_at G Out.y", "G", ROWS(1), "All of G is computed again"},
};
/* clang-format on */

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_autoptr(TwProgram) kernels =
      tw_add_region_cases("/regions/", "tests/schedule/regions.tw", CASES, G_N_ELEMENTS(CASES));
  return g_test_run();
}
