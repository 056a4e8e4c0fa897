#include "codegen/runner/sweep.h"

typedef struct {
  TwDataKind kind;
  int turns;
  const TwEdgeSet *edges;
} Series;

static bool reduces(const TwKernel *kernel, TwOp reducer) {
  for (int i = 0; i < kernel->stages.count; i++)
    if (kernel->stages.at[i]->reduction_axes.count > 0 && kernel->stages.at[i]->reducer == reducer)
      return true;
  return false;
}

TwValueSweep tw_list_sweep(TwArena *arena, const TwKernel *kernel, TwLiterals literals,
                           uint64_t seed) {
  const TwEdges *edges = tw_edges_new(arena, kernel, literals);
  int corners = edges->corners.period, pairs = corners * corners;
  bool picks = reduces(kernel, TW_OP_MAX) || reduces(kernel, TW_OP_MIN) ||
               reduces(kernel, TW_OP_ARGMAX) || reduces(kernel, TW_OP_ARGMIN);
  bool has_reduction = picks || reduces(kernel, TW_OP_ADD) || reduces(kernel, TW_OP_MUL);
  /* Mixed edges make most reductions of floats NaN, so those get uniform and lone ones too. */
  const Series all[] = {
      {TW_DATA_MIXED, edges->all.period, &edges->all},
      {TW_DATA_LONE, has_reduction ? 2 * pairs : corners, &edges->corners},
      {TW_DATA_MIXED, has_reduction || kernel->inputs.count > 1 ? pairs : corners, &edges->corners},
      {TW_DATA_UNIFORM, has_reduction && kernel->inputs.count > 1 ? pairs : corners,
       &edges->corners},
      {TW_DATA_UNIFORM, has_reduction ? edges->all.period : 0, &edges->all},
      {TW_DATA_NEGATIVE, 2, NULL},
      {TW_DATA_TIES, 32, NULL},
      {TW_DATA_WIDE, 48, NULL},
      {TW_DATA_EXTREMES, 4, NULL},
      {TW_DATA_EQUAL, 4, NULL},
      {TW_DATA_PEAK, picks ? 256 : 0, NULL},
      {TW_DATA_SCALED, has_reduction ? 10 : 0, NULL},
      {TW_DATA_SPARSE, 6, NULL},
      {TW_DATA_FACTORS, reduces(kernel, TW_OP_MUL) ? 8 : 0, NULL},
      {TW_DATA_RICH, 16, NULL},
      {TW_DATA_POSITIVE, 4, NULL},
  };
  TwValueSweep sweep = {0};
  for (int turn = 0, before = -1; sweep.count > before; turn++) {
    before = sweep.count;
    for (const Series *series = all; series < all + G_N_ELEMENTS(all); series++)
      if (turn < series->turns)
        tw_append(arena, &sweep,
                  (TwData){series->kind, seed + 31ULL * sweep.count, turn, series->edges});
  }
  return sweep;
}
