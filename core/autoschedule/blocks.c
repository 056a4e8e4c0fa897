/* The loops around a tile. On each axis the innermost of them is the step from tile to tile, and
 * any others are blocks. A matrix product comes out as: blocks of the depth, blocks of columns,
 * steps down the rows, steps across the block. */
#include "core/autoschedule/tiler.h"

#include "core/ir/walk.h"

enum { STRIP_ROWS = 32, DEPTH_BLOCK = 512, DEPTH_GRAIN = 8, MOST_BLOCK_TILES = 16 };

/* From the outermost. Those that come twice have a choice of two positions. */
typedef enum {
  BATCH,
  EARLY_COLUMN_BLOCK,
  DEPTH,
  EARLY_ROW_BLOCK,
  COLUMN_BLOCK,
  OTHER_AXIS,
  ROW_BLOCK,
  EARLY_COLUMN_STEP,
  ROW_STEP,
  SHARING_AXIS,
  COLUMN_STEP,
  RANK_COUNT,
} LoopRank;

static int choose_block(const TwTiler *tiler, const char *what, int trips, TwInts counts) {
  TwInts options = {0};
  for (int i = 0; i < counts.count; i++)
    tw_append(tiler->draft->arena, &options, counts.at[i] < trips ? counts.at[i] : 0);
  return tw_draft_choose(tiler->draft, tiler->shape->name, what, options);
}

/* Leaves the inner half in `loop`, and adds the outer half before it to the outer loops. */
static void cut(TwTiler *tiler, TwShapeLoop *loop, int count) {
  bool is_whole = g_str_equal(loop->name, loop->axis->name);
  TwHalves halves = tw_draft_split(tiler->draft, tiler->host, loop->name, count, TW_TAIL_GUARD,
                                   loop->axis->name, is_whole ? "oi" : "b ");
  if (!halves.outer)
    return;
  TwShapeLoop block = *loop;
  block.name = halves.outer;
  block.trips = (loop->trips + count - 1) / count;
  loop->name = halves.inner;
  loop->trips = count;
  TwShapeLoops outer = {0};
  for (int i = 0; i < tiler->outer.count; i++) {
    if (&tiler->outer.at[i] == loop)
      tw_append(tiler->draft->arena, &outer, block);
    tw_append(tiler->draft->arena, &outer, tiler->outer.at[i]);
  }
  if (loop->is_reduction)
    tw_append(tiler->draft->arena, &outer, block);
  tiler->outer = outer;
}

/* The size that cuts `trips` into equal blocks of at most about `size`, in a multiple of `ways`. */
static int even_out(int trips, int size, int ways) {
  int blocks = ((trips + size - 1) / size + ways - 1) / ways * ways;
  return (trips + blocks - 1) / blocks;
}

static void cut_depth(TwTiler *tiler) {
  TwShapeLoop *loop = &tiler->deep.at[0];
  int inside = 1;
  for (int i = 1; i < tiler->deep.count; i++)
    inside *= tiler->deep.at[i].axis == loop->axis ? tiler->deep.at[i].trips : 1;
  /* A little over the block is not worth a second pass over the result. */
  int depth = loop->trips * inside;
  int block = choose_block(tiler, "depth", depth - depth / 5, TW_INTS(DEPTH_BLOCK, 256, 128, 0));
  if (block > 0 && loop->axis)
    cut(tiler, loop,
        (even_out(depth, block, 1) + DEPTH_GRAIN - 1) / DEPTH_GRAIN * DEPTH_GRAIN / inside);
}

/* Returns whether the step itself is to be the block. */
static bool cut_columns(TwTiler *tiler) {
  int step = tw_shape_loops_find(tiler->outer, tiler->across->var);
  if (step < 0)
    return false;
  /* A block of a contraction's columns takes about a quarter of the second cache. */
  double tile_bytes = MIN(tiler->shape->depth, DEPTH_BLOCK) * tiler->tile.columns *
                      tw_type_size(tiler->shape->stage->tensor->type);
  int fitting = CLAMP((int)((double)tiler->draft->machine.cache_bytes[1] / 4 / tile_bytes), 1,
                      MOST_BLOCK_TILES);
  int trips = tiler->outer.at[step].trips, cores = tiler->draft->machine.cores;
  if (cores > 1 || trips > fitting)
    fitting = even_out(trips, fitting, cores);
  int count =
      choose_block(tiler, "columns", trips,
                   tiler->is_contraction ? TW_INTS(fitting, 1, 2, 4, 8, 0) : TW_INTS(0, 4, 16));
  cut(tiler, &tiler->outer.at[step], count);
  return count == 1;
}

static void cut_rows(TwTiler *tiler) {
  int step = tw_shape_loops_find(tiler->outer, tiler->down->var);
  if (step < 0)
    return;
  int trips = tiler->outer.at[step].trips, strip = MAX(STRIP_ROWS / tiler->tile.rows, 2);
  bool has_strips =
      tw_shape_loops_find((TwShapeLoops){tiler->outer.at, .count = step}, tiler->down->var) >= 0;
  int favourite = tiler->setting.has_stencils && !tiler->is_contraction && !has_strips
                      ? MAX(even_out(trips, 4 * strip, tiler->draft->machine.cores), strip / 2)
                      : 0;
  cut(tiler, &tiler->outer.at[step],
      choose_block(tiler, "rows", trips, TW_INTS(favourite, strip, 4 * strip, 0)));
}

/* A batch axis, along which all that is read moves, shares nothing and so goes outermost. One along
 * which no producer moves, such as a colour, shares a row of them. */
static LoopRank rank_other_axis(const TwTiler *tiler, const TwVar *axis) {
  const TwKernel *kernel = tw_schedule_get_kernel(tiler->draft->schedule);
  int moving = 0, producers = 0, moving_producers = 0;
  for (int i = 0; i < tiler->shape->loads.count; i++) {
    const TwExpr *load = tiler->shape->loads.at[i];
    bool moves = !axis || tw_expr_uses_var(load, axis);
    bool is_produced = tw_kernel_find_stage(kernel, load->tensor);
    moving += moves;
    producers += is_produced;
    moving_producers += moves && is_produced;
  }
  if (tiler->is_contraction)
    return moving == tiler->shape->loads.count ? BATCH : OTHER_AXIS;
  return producers > 0 && moving_producers == 0 ? SHARING_AXIS : BATCH;
}

static LoopRank rank_loop(const TwTiler *tiler, int index, bool has_column_step) {
  const TwShapeLoop *loop = &tiler->outer.at[index];
  bool is_step = tw_shape_loops_find(tiler->outer, loop->axis) == index;
  if (loop->is_reduction)
    return DEPTH;
  if (loop->axis == tiler->across->var)
    return is_step && has_column_step ? COLUMN_STEP : COLUMN_BLOCK;
  if (tiler->down && loop->axis == tiler->down->var)
    return is_step ? ROW_STEP : ROW_BLOCK;
  return rank_other_axis(tiler, loop->axis);
}

static bool decide(const TwTiler *tiler, const char *what, bool favourite) {
  return tw_draft_decide(tiler->draft, tiler->shape->name, what, favourite);
}

void tw_tiler_arrange(TwTiler *tiler, bool cuts) {
  if (cuts && tiler->is_contraction && tiler->host == tiler->shape->name && tiler->deep.count > 0)
    cut_depth(tiler);
  bool has_column_step = !(cuts && cut_columns(tiler));
  if (cuts && tiler->down)
    cut_rows(tiler);

  LoopRank *ranks = tw_new_array(tiler->draft->arena, LoopRank, tiler->outer.count);
  bool has[RANK_COUNT] = {0};
  for (int i = 0; i < tiler->outer.count; i++)
    has[ranks[i] = rank_loop(tiler, i, has_column_step)] = true;
  LoopRank chosen[RANK_COUNT];
  for (LoopRank rank = 0; rank < RANK_COUNT; rank++)
    chosen[rank] = rank;
  if (has[COLUMN_BLOCK] && has[DEPTH] && decide(tiler, "columns first", false))
    chosen[COLUMN_BLOCK] = EARLY_COLUMN_BLOCK;
  if (has[COLUMN_BLOCK] && has[ROW_BLOCK] && decide(tiler, "rows first", !tiler->is_contraction))
    chosen[ROW_BLOCK] = EARLY_ROW_BLOCK;
  if (has[COLUMN_STEP] && has[ROW_STEP] && tiler->setting.is_root &&
      (tiler->is_contraction || has[ROW_BLOCK]) && decide(tiler, "down", false))
    chosen[COLUMN_STEP] = EARLY_COLUMN_STEP;

  TwShapeLoops sorted = {0};
  for (LoopRank rank = 0; rank < RANK_COUNT; rank++)
    for (int i = 0; i < tiler->outer.count; i++)
      if (chosen[ranks[i]] == rank)
        tw_append(tiler->draft->arena, &sorted, tiler->outer.at[i]);
  tiler->outer = sorted;
}
