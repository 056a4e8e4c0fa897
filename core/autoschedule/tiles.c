#include "core/autoschedule/tiles.h"

#include "core/intrinsics/description.h"
#include "core/ir/walk.h"
#include "core/target/target.h"

enum { MAX_ROWS = 14, MAX_VECTORS = 5, MAX_SHAPES = 6, ROW = 1 << 12 };

/* A choice is a number: `rows * ROW + columns`, or below zero for an intrinsic. */
typedef struct {
  int code;
  double merit;
} Ranked;
typedef TW_LIST(Ranked) RankedList;

bool tw_intrinsic_resembles(const TwIntrinsic *intrinsic, const TwStageShape *shape) {
  const TwStage *own = tw_intrinsic_get_stage(intrinsic), *stage = shape->stage;
  TwParams inputs = intrinsic->description->inputs;
  for (int i = 0; i < intrinsic->demands.count; i++)
    if (tw_is_device(intrinsic->demands.at[i].memory))
      return false;
  int tensors = 0;
  for (int i = 0; i < inputs.count; i++)
    tensors += inputs.at[i].tensor != NULL;
  return own->tensor->type == stage->tensor->type && own->value->op == stage->value->op &&
         tensors == shape->loads.count && tw_stage_count_axes(own) > 0 &&
         own->axes.count <= shape->spatial.count &&
         (own->reduction_axes.count > 0) == (stage->reduction_axes.count > 0);
}

bool tw_intrinsic_suits(const TwIntrinsic *intrinsic, const TwMachine *machine) {
  for (int i = 0; i < intrinsic->impls.count; i++) {
    TwTarget target = tw_target_find(intrinsic->impls.at[i].target);
    if (target.architecture != TW_ARCHITECTURE_ANY &&
        target.vector_bytes == machine->vector_bytes &&
        target.registers == machine->vector_registers)
      return true;
  }
  return intrinsic->is_builtin;
}

/* The share of the tiles that is work. A short tile takes about as long as `cost` full ones. */
static double count_use(const TwShapeAxis *axis, int tile, double cost) {
  int trips = tw_shape_axis_count_tiled(axis, tile);
  int full = trips / tile;
  return trips / (tile * (full + (trips % tile ? cost : 0)));
}

static double judge(const TwStageShape *shape, const TwShapeAxis *down, int rows, int columns,
                    double tail_cost) {
  double vectors = (double)columns / shape->lanes, sums = rows * vectors;
  return sums / (sums + 0.18 * rows + 0.22 * vectors + 0.5) * MIN(sums / 8, 1) *
         count_use(down, rows, tail_cost) *
         count_use(&shape->spatial.at[shape->spatial.count - 1], columns, tail_cost);
}

static TwRegisterTile measure_intrinsic(const TwIntrinsic *intrinsic) {
  const TwStage *stage = tw_intrinsic_get_stage(intrinsic);
  int64_t extents[2] = {1, 1};
  for (int i = 0; i < 2; i++)
    tw_expr_evaluate(stage->axes.at[i].extent, intrinsic->description->samples, &extents[i]);
  return (TwRegisterTile){(int)CLAMP(extents[0], 1, ROW), (int)CLAMP(extents[1], 1, ROW),
                          intrinsic};
}

/* C that was written for the purpose wins a close call, and the user's before the library's. The
 * library's takes a tile that is too wide for the registers in several passes. */
static double weigh_intrinsic(const TwCandidateDraft *draft, const TwStageShape *shape,
                              TwRegisterTile tile) {
  bool is_too_wide = tile.rows * tile.columns > draft->machine.vector_registers * shape->lanes;
  if (tile.intrinsic->is_builtin)
    return is_too_wide ? 0.97 : 1.12;
  return tw_intrinsic_suits(tile.intrinsic, &draft->machine) && !is_too_wide ? 1.15 : 0.5;
}

static int compare_merits(const void *a, const void *b) {
  const Ranked *first = a, *second = b;
  int order = (first->merit < second->merit) - (first->merit > second->merit);
  return order ? order : first->code - second->code;
}

static TwInts rank_tiles(const TwCandidateDraft *draft, const TwStageShape *shape,
                         const TwShapeAxis *down) {
  int registers = draft->machine.vector_registers;
  RankedList ranked = {0};
  for (int vectors = 1; vectors <= MAX_VECTORS; vectors++)
    for (int rows = 2; rows <= MAX_ROWS && (rows + 1) * vectors + 2 <= registers; rows++)
      tw_append(draft->arena, &ranked,
                (Ranked){rows * ROW + vectors * shape->lanes,
                         judge(shape, down, rows, vectors * shape->lanes, 2)});
  qsort(ranked.at, ranked.count, sizeof *ranked.at, compare_merits);
  ranked.count = MIN(ranked.count, MAX_SHAPES);
  ranked = tw_list_copy(draft->arena, ranked);

  const TwProgram *program = tw_schedule_get_program(draft->schedule);
  for (int i = 0; i < program->intrinsics.count; i++) {
    const TwIntrinsic *intrinsic = program->intrinsics.at[i];
    if (!tw_intrinsic_resembles(intrinsic, shape) ||
        tw_strings_contain(shape->misfits, intrinsic->description->name) ||
        tw_intrinsic_get_stage(intrinsic)->axes.count != 2)
      continue;
    TwRegisterTile tile = measure_intrinsic(intrinsic);
    tw_append(draft->arena, &ranked,
              (Ranked){-1 - i, weigh_intrinsic(draft, shape, tile) *
                                   judge(shape, down, tile.rows, tile.columns, 1)});
  }
  qsort(ranked.at, ranked.count, sizeof *ranked.at, compare_merits);
  TwInts codes = {0};
  for (int i = 0; i < ranked.count; i++)
    tw_append(draft->arena, &codes, ranked.at[i].code);
  return codes;
}

/* Whether a load runs down the tile where the result runs across it. */
static bool is_transposed(const TwStageShape *shape, const TwVar *down, const TwVar *across) {
  for (int i = 0; i < shape->loads.count; i++) {
    TwExprs indices = shape->loads.at[i]->args;
    if (tw_load_is_strided(shape->loads.at[i], across) &&
        tw_expr_uses_var(indices.at[indices.count - 1], down))
      return true;
  }
  return false;
}

/* Whether a reduction loads the same vectors for each row, such as the weights of a filter. */
static bool rows_share_vectors(const TwStageShape *shape, const TwVar *down, const TwVar *across) {
  for (int i = 0; shape->depth > 1 && i < shape->loads.count; i++)
    if (tw_expr_uses_var(shape->loads.at[i], across) && !tw_expr_uses_var(shape->loads.at[i], down))
      return true;
  return false;
}

TwRegisterTile tw_choose_register_tile(TwCandidateDraft *draft, const TwStageShape *shape,
                                       const TwShapeAxis *down, bool is_contraction) {
  if (is_contraction) {
    int code = tw_draft_choose(draft, shape->name, "tile", rank_tiles(draft, shape, down));
    return code < 0 ? measure_intrinsic(
                          tw_schedule_get_program(draft->schedule)->intrinsics.at[-1 - code])
                    : (TwRegisterTile){code / ROW, code % ROW, NULL};
  }
  const TwShapeAxis *across = &shape->spatial.at[shape->spatial.count - 1];
  bool shares = down && down->extent >= 4 && rows_share_vectors(shape, down->var, across->var);
  int trips = across->extent, lanes = shape->lanes;
  while (lanes > trips)
    lanes /= 2;
  TwInts widths = {0};
  int first = shares ? 2 : shape->depth > 16 ? 4 : 1, counts[] = {first, 2, 4, 1};
  for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
    if (counts[i] * lanes <= trips)
      tw_append(draft->arena, &widths, counts[i] * lanes);
  tw_append(draft->arena, &widths, MAX(lanes / 2, 2));
  TwRegisterTile tile = {1, tw_draft_choose(draft, shape->name, "width", widths), NULL};
  if (down)
    tile.rows = tw_draft_choose(draft, shape->name, "height",
                                is_transposed(shape, down->var, across->var)
                                    ? TW_INTS(16, 8, 4, 1)
                                    : TW_INTS(shares ? 4 : 1, 1, 2, 4, 8));
  return tile;
}
