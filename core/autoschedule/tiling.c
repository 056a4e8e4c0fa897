#include "core/autoschedule/tiling.h"

#include "core/advice/advice.h"
#include "core/autoschedule/tiles.h"
#include "core/insight/insight.h"
#include "core/ir/walk.h"

enum { WINDOW = 32, MAX_HELD_ROWS = 12, MIN_PARALLEL_POINTS = 100000 };

/* An axis as three loops: over cache blocks, over register tiles, and in a tile. Any may be NULL.
 */
typedef struct {
  const char *block, *step, *tile;
} Levels;

typedef struct {
  TwCandidateDraft *draft;
  const TwStageShape *shape;
  TwSetting setting;
  bool is_contraction;
  const TwFreeLoop *across; /* the axis of the vectors */
  const TwFreeLoop *down;   /* the other axis of the tile, or NULL */
  TwRegisterTile tile;
  const char *host; /* the stage that has the outer loops: this one, or its epilogue */
  Levels columns, rows, depth;
  TwStrings outer; /* the loops around a tile, outermost first */
} Tiler;

static int choose(const Tiler *tiler, const char *what, TwInts options) {
  return tw_draft_choose(tiler->draft, tiler->shape->name, what, options);
}

static bool decide(const Tiler *tiler, const char *what, bool favourite) {
  return tw_draft_decide(tiler->draft, tiler->shape->name, what, favourite);
}

static bool is_reused(const TwStageShape *shape, const TwExpr *load) {
  for (int i = 0; i < shape->spatial.count; i++)
    if (!tw_expr_uses_var(load, shape->spatial.at[i].axis))
      return true;
  return false;
}

bool tw_shape_is_contraction(const TwStageShape *shape) {
  bool is_all_reused = 2 * shape->depth >= WINDOW && shape->spatial.count >= 2;
  for (int i = 0; i < shape->loads.count; i++)
    is_all_reused &= is_reused(shape, shape->loads.at[i]);
  return is_all_reused;
}

static int count_strided(const TwStageShape *shape, TwFreeLoops loops) {
  int count = 0;
  for (int i = 0; i < shape->loads.count; i++)
    count += tw_load_is_strided(shape->loads.at[i], loops.at[loops.count - 1].axis);
  return count;
}

/* The epilogue's loops have names of their own. */
static const char *name_in_host(const Tiler *tiler, const TwFreeLoop *loop) {
  const TwStage *stage = tiler->shape->stage;
  for (int i = 0; tiler->host != tiler->shape->name && i < stage->axes.count; i++)
    if (stage->axes.at[i].var == loop->axis)
      return tiler->setting.epilogue->axes.at[i].var->name;
  return loop->name;
}

/* Blocks come in numbers of tiles; 0 is the whole loop. */
static int choose_block(const Tiler *tiler, const char *what, int trips, int tile, TwInts counts) {
  TwInts options = {0};
  for (int i = 0; i < counts.count; i++)
    tw_append(tiler->draft->arena, &options, counts.at[i] * tile < trips ? counts.at[i] : 0);
  return tiler->setting.is_root ? choose(tiler, what, options) : 0;
}

static Levels split_axis(const Tiler *tiler, const TwFreeLoop *loop, int tile, int block,
                         TwTail tail) {
  const char *name = name_in_host(tiler, loop);
  if (tile >= loop->trips && !tiler->setting.is_root &&
      (loop != tiler->across || loop->trips % tiler->shape->lanes == 0))
    return (Levels){.tile = name};
  TwHalves inner =
      tw_draft_split(tiler->draft, tiler->host, name, tile, tail, name, block > 1 ? "ti" : "oi");
  Levels levels = {NULL, inner.outer ? inner.outer : name, inner.outer ? inner.inner : NULL};
  if (block == 1)
    return (Levels){levels.step, NULL, levels.tile};
  TwHalves outer =
      tw_draft_split(tiler->draft, tiler->host, levels.step, block, TW_TAIL_GUARD, name, "or");
  return (Levels){outer.outer, outer.inner, levels.tile};
}

static void split_axes(Tiler *tiler) {
  const TwStageShape *shape = tiler->shape;
  TwRegisterTile tile = tiler->tile;
  bool is_uneven =
      tiler->across->trips % tile.columns || (tiler->down && tiler->down->trips % tile.rows);
  TwTail tails[] = {TW_TAIL_GUARD, TW_TAIL_SHIFT, TW_TAIL_PAD}, tail = TW_TAIL_GUARD;
  if (is_uneven && !tile.intrinsic)
    tail = tails[choose(tiler, "tail", tiler->is_contraction ? TW_INTS(2, 0, 1) : TW_INTS(1, 0))];

  if (tiler->is_contraction && tiler->host == shape->name) {
    const TwFreeLoop *deepest = &shape->reduction.at[0];
    int block = choose_block(tiler, "depth", deepest->trips, 1, TW_INTS(512, 256, 128, 0));
    TwHalves halves = tw_draft_split(tiler->draft, shape->name, deepest->name, block, TW_TAIL_GUARD,
                                     deepest->name, "oi");
    tiler->depth = (Levels){halves.outer, halves.inner, NULL};
  }
  /* A block of a contraction's columns takes about a quarter of the second cache. */
  double column_bytes =
      MIN(shape->depth, 576) * tile.columns * tw_type_size(shape->stage->tensor->type);
  int fitting =
      CLAMP((int)((double)tiler->draft->machine.cache_bytes[1] / 4 / column_bytes), 1, 16);
  int columns =
      choose_block(tiler, "columns", tiler->across->trips, tile.columns,
                   tiler->is_contraction ? TW_INTS(fitting, 1, 2, 4, 8, 0) : TW_INTS(0, 4, 16));
  tiler->columns = split_axis(tiler, tiler->across, tile.columns, columns, tail);
  if (!tiler->down)
    return;
  int strip = MAX(32 / tile.rows, 2);
  bool wants_strips = tiler->setting.has_stencils && !tiler->is_contraction;
  int rows = choose_block(tiler, "rows", tiler->down->trips, tile.rows,
                          TW_INTS(wants_strips ? 4 * strip : 0, strip, 4 * strip, 0));
  tiler->rows = split_axis(tiler, tiler->down, tile.rows, rows, tail);
}

static void add_outer(Tiler *tiler, const char *loop) {
  if (loop)
    tw_append(tiler->draft->arena, &tiler->outer, loop);
}

/* A batch axis, along which all that is read moves, shares nothing and so goes outermost. */
static void add_other_axes(Tiler *tiler, bool are_batches) {
  const TwStageShape *shape = tiler->shape;
  for (const TwFreeLoop *loop = shape->spatial.at; loop < tiler->across; loop++) {
    bool is_batch = true;
    for (int i = 0; tiler->is_contraction && i < shape->loads.count; i++)
      is_batch &= tw_expr_uses_var(shape->loads.at[i], loop->axis);
    if (loop != tiler->down && is_batch == are_batches)
      add_outer(tiler, name_in_host(tiler, loop));
  }
}

static void order_outer_loops(Tiler *tiler) {
  add_other_axes(tiler, true);
  bool columns_first =
      tiler->columns.block && tiler->depth.block && decide(tiler, "columns first", false);
  add_outer(tiler, columns_first ? tiler->columns.block : tiler->depth.block);
  bool rows_first = tiler->columns.block && tiler->rows.block &&
                    decide(tiler, "rows first", !tiler->is_contraction);
  add_outer(tiler, rows_first ? tiler->rows.block : NULL);
  add_outer(tiler, columns_first ? tiler->depth.block : tiler->columns.block);
  add_other_axes(tiler, false);
  add_outer(tiler, rows_first ? NULL : tiler->rows.block);
  bool goes_down = tiler->columns.step && tiler->rows.step && tiler->setting.is_root &&
                   (tiler->is_contraction || tiler->rows.block) && decide(tiler, "down", false);
  add_outer(tiler, goes_down ? tiler->columns.step : tiler->rows.step);
  add_outer(tiler, goes_down ? tiler->rows.step : tiler->columns.step);
}

/* Its `loop` is NULL if no loop is around the tile. */
static TwPlace get_tile_place(const Tiler *tiler) {
  return tw_loop(tiler->host,
                 tiler->outer.count > 0 ? tiler->outer.at[tiler->outer.count - 1] : NULL);
}

/* Returns the innermost reduction loop, or NULL. */
static const char *order_loops(const Tiler *tiler) {
  TwCandidateDraft *draft = tiler->draft;
  const TwStageShape *shape = tiler->shape;
  TwStrings order = tiler->outer;
  const char *rows = tiler->rows.tile, *columns = tiler->columns.tile, *deepest = NULL;
  if (tiler->host != shape->name) {
    tw_append(draft->arena, &order, rows);
    tw_append(draft->arena, &order, columns);
    tw_draft_reorder(draft, tiler->host, order);
    if (tiler->outer.count > 0)
      tw_draft_try(draft, TW_STEP_COMPUTE_AT, shape->name, get_tile_place(tiler));
    order = (TwStrings){0};
    rows = tiler->down->name;
    columns = tiler->across->name;
  }
  for (int i = 0; i < shape->reduction.count; i++) {
    deepest = i == 0 && tiler->depth.step ? tiler->depth.step : shape->reduction.at[i].name;
    tw_append(draft->arena, &order, deepest);
  }
  tw_append(draft->arena, &order, rows);
  tw_append(draft->arena, &order, columns);
  tw_draft_reorder(draft, shape->name, order);
  return deepest;
}

/* Inside all the block loops along which the operand moves. */
static TwPlace find_pack_place(const Tiler *tiler, const TwExpr *load) {
  TwPlace place = TW_ROOT;
  for (int i = 0; i < tiler->outer.count; i++) {
    const char *loop = tiler->outer.at[i];
    bool moves = loop == tiler->depth.block ||
                 (loop == tiler->columns.block && tw_expr_uses_var(load, tiler->across->axis)) ||
                 (loop == tiler->rows.block && tw_expr_uses_var(load, tiler->down->axis));
    bool is_batch = tw_expr_uses_var(load, tiler->shape->spatial.at[0].axis) && i == 0 &&
                    tiler->shape->spatial.count > 2 &&
                    g_str_equal(loop, name_in_host(tiler, &tiler->shape->spatial.at[0]));
    if (moves || is_batch)
      place = tw_loop(tiler->host, loop);
  }
  return place;
}

static void pack_operands(const Tiler *tiler) {
  TwCandidateDraft *draft = tiler->draft;
  for (int i = 0; i < tiler->shape->loads.count; i++) {
    const TwExpr *load = tiler->shape->loads.at[i];
    const char *name = load->tensor->name;
    bool is_vector = tw_expr_uses_var(load, tiler->across->axis);
    bool is_scattered =
        tiler->across->trips > tiler->tile.columns || tw_load_is_strided(load, tiler->across->axis);
    if (!decide(tiler, tw_arena_printf(draft->arena, "%s packed", name), is_vector && is_scattered))
      continue;
    const char *copy = tw_schedule_name_stage(draft->arena, draft->schedule, name, "_pack");
    if (!tw_draft_try(draft, TW_STEP_PACK, name, find_pack_place(tiler, load), copy))
      continue;
    const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, copy);
    if (info->loops.count > 0)
      tw_draft_try(draft, is_vector ? TW_STEP_VECTORIZE : TW_STEP_UNROLL,
                   tw_loop(copy, info->loops.at[info->loops.count - 1].name));
  }
}

static void mark_tile(const Tiler *tiler, const char *deepest) {
  TwCandidateDraft *draft = tiler->draft;
  const TwStageShape *shape = tiler->shape;
  bool is_guest = tiler->host != shape->name;
  const char *rows = is_guest ? tiler->down->name : tiler->rows.tile;
  const char *columns = is_guest ? tiler->across->name : tiler->columns.tile;
  if (is_guest && tiler->columns.tile)
    tw_draft_try(draft, TW_STEP_VECTORIZE, tw_loop(tiler->host, tiler->columns.tile));
  if (tiler->tile.intrinsic && deepest &&
      tw_draft_try(draft, TW_STEP_TENSORIZE, tw_loop(shape->name, deepest),
                   tiler->tile.intrinsic->description->name))
    return;
  if (rows && (deepest || decide(tiler, "unroll rows", true)))
    tw_draft_try(draft, TW_STEP_UNROLL, tw_loop(shape->name, rows));
  if (columns)
    tw_draft_try(draft, TW_STEP_VECTORIZE, tw_loop(shape->name, columns));
  if (deepest && shape->depth <= WINDOW && !tiler->is_contraction &&
      decide(tiler, "window", true)) {
    for (int i = 0; i < shape->reduction.count; i++)
      tw_draft_try(draft, TW_STEP_UNROLL, tw_loop(shape->name, shape->reduction.at[i].name));
  } else if (deepest) {
    int copies = choose(tiler, "unroll depth", TW_INTS(1, 4, 2));
    TwHalves halves =
        tw_draft_split(draft, shape->name, deepest, copies, TW_TAIL_GUARD, deepest, "ru");
    if (halves.outer)
      tw_draft_try(draft, TW_STEP_UNROLL, tw_loop(shape->name, halves.inner));
  }
}

static void finish_tiles(const Tiler *tiler) {
  TwCandidateDraft *draft = tiler->draft;
  const char *name = tiler->shape->name;
  TwPlace place = get_tile_place(tiler);
  if (tiler->host != name || !place.loop || tiler->shape->reduction.count == 0)
    return;
  if (tiler->setting.is_root && decide(tiler, "cache", !tiler->tile.intrinsic))
    tw_draft_try(draft, TW_STEP_CACHE_WRITE, name, place,
                 tw_schedule_name_stage(draft->arena, draft->schedule, name, "_tile"));
  const TwStage *epilogue = tiler->setting.epilogue;
  if (!epilogue)
    return;
  tw_draft_try(draft, TW_STEP_COMPUTE_AFTER, epilogue->tensor->name, place);
  tw_schedule_loops(draft, epilogue, (TwSetting){0});
}

static double count_points(const TwCandidateDraft *draft) {
  g_autoptr(TwInsight) insight =
      tw_insight_new(tw_schedule_get_nest(draft->schedule), draft->sizes);
  double points = 0;
  for (int i = 0; i < insight->stores.count; i++)
    points += insight->stores.at[i].runs;
  return points;
}

static void share_among_threads(TwCandidateDraft *draft, const char *stage) {
  const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, stage);
  TwInts options = {0};
  for (int i = 0; i < info->loops.count; i++) {
    if (info->loops.at[i].mark == TW_LOOP_PARALLEL)
      return;
    if (!info->loops.at[i].is_reduction && info->loops.at[i].mark == TW_LOOP_SERIAL &&
        options.count < 2)
      tw_append(draft->arena, &options, i);
  }
  tw_append(draft->arena, &options, -1);
  if (draft->machine.cores < 2 || count_points(draft) < MIN_PARALLEL_POINTS)
    return;
  int chosen = tw_draft_choose(draft, stage, "parallel", options);
  if (chosen >= 0)
    tw_draft_try(draft, TW_STEP_PARALLEL, tw_loop(stage, info->loops.at[chosen].name));
}

static TwPlaces tile_loops(TwCandidateDraft *draft, const TwStageShape *shape, TwSetting setting) {
  const TwFreeLoop *across = &shape->spatial.at[shape->spatial.count - 1];
  Tiler tiler = {draft,
                 shape,
                 setting,
                 tw_shape_is_contraction(shape),
                 across,
                 shape->spatial.count > 1 ? across - 1 : NULL,
                 .host = shape->name};
  if (tiler.is_contraction && shape->spatial.count > 2)
    tiler.down -= choose(&tiler, "rows axis", TW_INTS(0, 1));
  tiler.tile = tw_choose_register_tile(draft, shape, tiler.down, tiler.is_contraction,
                                       count_strided(shape, shape->spatial) > 0);
  if (setting.is_in_tile && !tiler.is_contraction && tiler.down &&
      tiler.down->trips <= MAX_HELD_ROWS && decide(&tiler, "all rows", true))
    tiler.tile.rows = tiler.down->trips;
  if (setting.epilogue && tiler.down && decide(&tiler, "inside epilogue", shape->depth <= 1024))
    tiler.host = setting.epilogue->tensor->name;
  split_axes(&tiler);
  order_outer_loops(&tiler);
  const char *deepest = order_loops(&tiler);
  if (tiler.is_contraction && setting.is_root)
    pack_operands(&tiler);
  mark_tile(&tiler, deepest);
  finish_tiles(&tiler);
  if (setting.is_root)
    share_among_threads(draft, tiler.host);
  const char *strip = tiler.rows.block ? tiler.rows.block : tiler.columns.block;
  return (TwPlaces){
      get_tile_place(&tiler), {tiler.host, tiler.rows.step}, {tiler.host, strip}, tiler.tile.rows};
}

/* Partial results in the lanes of a few vectors, which are then reduced. */
static TwPlaces reduce_in_lanes(TwCandidateDraft *draft, const TwStageShape *shape,
                                TwSetting setting) {
  const TwFreeLoop *loop = &shape->reduction.at[shape->reduction.count - 1];
  int vectors = tw_draft_choose(draft, shape->name, "partials",
                                TW_INTS(loop->trips >= 32 * shape->lanes ? 4 : 1, 2, 4, 1, 8));
  TwHalves halves = tw_draft_split(draft, shape->name, loop->name, vectors * shape->lanes,
                                   TW_TAIL_GUARD, loop->name, "oi");
  const char *partial = tw_schedule_name_stage(draft->arena, draft->schedule, shape->name, "_part");
  if (!halves.outer ||
      !tw_draft_try(draft, TW_STEP_RFACTOR, tw_loop(shape->name, halves.inner), partial))
    return (TwPlaces){0};
  tw_draft_try(draft, TW_STEP_VECTORIZE, tw_loop(partial, halves.inner));
  if (shape->spatial.count == 0)
    return (TwPlaces){0};
  TwPlace row = {shape->name, shape->spatial.at[shape->spatial.count - 1].axis->name};
  tw_draft_try(draft, TW_STEP_COMPUTE_AT, partial, row);
  if (setting.is_root)
    share_among_threads(draft, shape->name);
  return (TwPlaces){.row = row};
}

/* The library's tiles are tried as register tiles; any other intrinsic is fitted as it advises. */
static bool use_intrinsic(TwCandidateDraft *draft, const TwStageShape *shape) {
  const TwProgram *program = tw_schedule_get_program(draft->schedule);
  TwInts options = {0};
  tw_append(draft->arena, &options, -1);
  for (int i = 0; i < program->intrinsics.count; i++)
    if (tw_intrinsic_resembles(program->intrinsics.at[i], shape))
      tw_append(draft->arena, &options, i);
  int chosen = tw_draft_choose(draft, shape->name, "intrinsic", options);
  if (chosen < 0)
    return false;
  TwOffer offer = tw_make_offer(draft->arena, draft->schedule, shape->name, NULL,
                                program->intrinsics.at[chosen]);
  for (int i = 0; i < offer.cure.count; i++)
    tw_draft_add(draft, offer.cure.at[i]);
  return offer.cure.count > 0;
}

TwPlaces tw_schedule_loops(TwCandidateDraft *draft, const TwStage *stage, TwSetting setting) {
  TwStageShape shape = tw_find_shape(draft, stage);
  if (shape.is_finished || shape.spatial.count + shape.reduction.count == 0 ||
      use_intrinsic(draft, &shape)) {
    if (setting.is_root)
      share_among_threads(draft, shape.name);
    return (TwPlaces){0};
  }
  bool has_long_rows = shape.reduction.count > 0 &&
                       shape.reduction.at[shape.reduction.count - 1].trips >= shape.lanes;
  if (shape.spatial.count == 0)
    return has_long_rows ? reduce_in_lanes(draft, &shape, setting) : (TwPlaces){0};
  if (has_long_rows &&
      count_strided(&shape, shape.reduction) < count_strided(&shape, shape.spatial) &&
      !setting.epilogue &&
      tw_draft_decide(draft, shape.name, "along rows", !tw_shape_is_contraction(&shape)))
    return reduce_in_lanes(draft, &shape, setting);
  return tile_loops(draft, &shape, setting);
}
