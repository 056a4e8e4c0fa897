/* A stage gets a tile that stays in registers, cut from the innermost loops over its last axis and
 * one other, with its reduction loops just outside. If it has a tile already, that is read from its
 * loops. Either way blocks.c then arranges the loops around it. */
#include "core/autoschedule/tiling.h"

#include "core/advice/advice.h"
#include "core/ir/walk.h"

enum { WINDOW = 32, MAX_HELD_ROWS = 12, LEAST_TILE_DEPTH = 128, LEAST_CALL_DEPTH = 16 };

static int choose(const TwTiler *tiler, const char *what, TwInts options) {
  return tw_draft_choose(tiler->draft, tiler->shape->name, what, options);
}

static bool decide(const TwTiler *tiler, const char *what, bool favourite) {
  return tw_draft_decide(tiler->draft, tiler->shape->name, what, favourite);
}

static int count_strided(const TwStageShape *shape, TwShapeAxes axes) {
  int count = 0;
  for (int i = 0; i < shape->loads.count; i++)
    count += tw_load_is_strided(shape->loads.at[i], axes.at[axes.count - 1].var);
  return count;
}

static TwShapeLoops without(TwArena *arena, TwShapeLoops loops, int index) {
  TwShapeLoops rest = {0};
  for (int i = 0; i < loops.count; i++)
    if (i != index)
      tw_append(arena, &rest, loops.at[i]);
  return rest;
}

static TwShapeLoops join(TwArena *arena, TwShapeLoops first, TwShapeLoops second) {
  for (int i = 0; i < second.count; i++)
    tw_append(arena, &first, second.at[i]);
  return first;
}

/* Moves `points` of the axis from the outer loops to the front of the inner ones. If the innermost
 * loop has too few, the rest come from the loop around it. */
static void take(TwTiler *tiler, const TwShapeAxis *axis, int points, TwTail tail) {
  TwArena *arena = tiler->draft->arena;
  while (points > 1) {
    int index = tw_shape_loops_find(tiler->outer, axis->var);
    if (index < 0)
      return;
    TwShapeLoop *loop = &tiler->outer.at[index], taken = *loop;
    bool is_whole = g_str_equal(loop->name, axis->var->name) || tiler->host != tiler->shape->name;
    if (loop->bound > 0 && loop->trips <= points && loop->bound <= MAX(points, loop->trips) &&
        tiler->host == tiler->shape->name &&
        (!is_whole || axis != tiler->across || loop->trips % tiler->shape->lanes == 0 ||
         tiler->tile.intrinsic)) {
      tiler->outer = without(arena, tiler->outer, index);
      points = points % taken.trips == 0 ? points / taken.trips : 1;
    } else {
      TwHalves halves =
          tw_draft_split(tiler->draft, tiler->host, loop->name, points, tail,
                         is_whole ? loop->name : axis->var->name, is_whole ? "oi" : " t");
      if (!halves.outer)
        return;
      *loop = (TwShapeLoop){halves.outer, axis->var, .trips = (loop->trips + points - 1) / points};
      taken = (TwShapeLoop){halves.inner, axis->var, .trips = points, .mark = taken.mark};
      points = 1;
    }
    tiler->inner = join(arena, (TwShapeLoops){&taken, .count = 1}, tiler->inner);
    tiler->inner = tw_list_copy(arena, tiler->inner);
  }
}

/* A reduction loop stays outside only if it is a block of a contraction's depth. The longest axis
 * goes innermost there, where an intrinsic can take it. */
static void take_reductions(TwTiler *tiler) {
  TwArena *arena = tiler->draft->arena;
  TwShapeAxes axes = tiler->shape->reduction;
  const TwVar *longest = NULL;
  for (int i = 0, most = 0; tiler->is_contraction && i < axes.count; i++) {
    longest = MIN(axes.at[i].extent, WINDOW) >= most ? axes.at[i].var : longest;
    most = MAX(most, MIN(axes.at[i].extent, WINDOW));
  }
  TwShapeLoops outer = {0}, last = {0}, loops = tiler->outer;
  for (int i = 0; i < loops.count; i++) {
    double inside = 1;
    for (int j = i + 1; j < loops.count; j++)
      inside *= loops.at[j].axis == loops.at[i].axis ? loops.at[j].trips : 1;
    bool stays = !loops.at[i].is_reduction || (tiler->is_contraction && inside >= LEAST_TILE_DEPTH);
    tw_append(arena,
              stays                         ? &outer
              : loops.at[i].axis == longest ? &last
                                            : &tiler->deep,
              loops.at[i]);
  }
  tiler->outer = outer;
  tiler->deep = join(arena, tiler->deep, last);
}

/* The epilogue's loops have names of their own. */
static void enter_epilogue(TwTiler *tiler) {
  const TwStage *stage = tiler->shape->stage, *epilogue = tiler->setting.epilogue;
  tiler->host = epilogue->tensor->name;
  for (int i = 0; i < tiler->outer.count; i++)
    for (int j = 0; j < stage->axes.count; j++)
      if (stage->axes.at[j].var == tiler->outer.at[i].axis)
        tiler->outer.at[i].name = epilogue->axes.at[j].var->name;
}

static bool leaves_tail(const TwStageShape *shape, const TwShapeAxis *axis, int tile) {
  return tw_shape_axis_count_tiled(axis, tile) % tile != 0 ||
         (tile > 1 && shape->loops.at[tw_shape_loops_find(shape->loops, axis->var)].ends_short);
}

static void cut_tile(TwTiler *tiler) {
  const TwStageShape *shape = tiler->shape;
  TwSetting setting = tiler->setting;
  tiler->tile = tw_choose_register_tile(tiler->draft, shape, tiler->down, tiler->is_contraction);
  if (setting.is_in_tile && !tiler->is_contraction && tiler->down &&
      tiler->down->trips <= MAX_HELD_ROWS && decide(tiler, "all rows", true))
    tiler->tile.rows = tiler->down->trips;
  tiler->outer = shape->loops;
  take_reductions(tiler);
  if (setting.may_enter_epilogue && tiler->down &&
      decide(tiler, "inside epilogue", shape->depth <= 1024))
    enter_epilogue(tiler);

  TwRegisterTile tile = tiler->tile;
  bool is_uneven = leaves_tail(shape, tiler->across, tile.columns) ||
                   (tiler->down && leaves_tail(shape, tiler->down, tile.rows));
  TwTail tails[] = {TW_TAIL_GUARD, TW_TAIL_SHIFT, TW_TAIL_PAD}, tail = TW_TAIL_GUARD;
  if (is_uneven && !tile.intrinsic)
    tail = tails[choose(tiler, "tail", tiler->is_contraction ? TW_INTS(2, 0, 1) : TW_INTS(1, 0))];
  /* Tiles that overlap cannot be shared among threads. */
  TwTail outer_tail = tail == TW_TAIL_SHIFT && setting.is_root && tiler->draft->machine.cores > 1
                          ? TW_TAIL_GUARD
                          : tail;
  /* Vectors that run across pixels and channels alike need no shuffles. */
  bool fuses =
      shape->channels && decide(tiler, "fuse channels", tw_shape_reads_whole_pixels(shape));
  if (fuses)
    take(tiler, shape->channels, shape->channels->extent, TW_TAIL_GUARD);
  take(tiler, tiler->across, tile.columns, tiler->down ? tail : outer_tail);
  if (shape->channels && !fuses)
    take(tiler, shape->channels, shape->channels->extent, TW_TAIL_GUARD);
  if (tiler->down)
    take(tiler, tiler->down, tile.rows, outer_tail);
}

static bool is_of_channels(const TwTiler *tiler, const TwShapeLoop *loop) {
  return tiler->shape->channels && loop->axis == tiler->shape->channels->var;
}

/* The tile is the marked loops and the reduction loops, from the innermost up to any other. */
static void read_tile(TwTiler *tiler) {
  TwShapeLoops loops = tiler->shape->loops;
  int first = loops.count;
  for (; first > 0; first--) {
    const TwShapeLoop *loop = &loops.at[first - 1];
    if (!loop->is_reduction && !loop->is_called && loop->mark != TW_LOOP_VECTOR &&
        loop->mark != TW_LOOP_UNROLLED)
      break;
  }
  tiler->tile = (TwRegisterTile){1, 1, NULL};
  for (int i = 0; i < loops.count; i++) {
    TwShapeLoop loop = loops.at[i];
    bool is_deep = loop.is_reduction && tiler->inner.count == 0;
    tw_append(tiler->draft->arena,
              i < first ? &tiler->outer
              : is_deep ? &tiler->deep
                        : &tiler->inner,
              loop);
    if (i >= first && !loop.is_reduction && !is_of_channels(tiler, &loop))
      *(loop.axis == tiler->across->var ? &tiler->tile.columns : &tiler->tile.rows) *= loop.trips;
  }
}

/* Its `loop` is NULL if no loop is around the tile. */
static TwPlace get_tile_place(const TwTiler *tiler) {
  return tw_loop(tiler->host,
                 tiler->outer.count > 0 ? tiler->outer.at[tiler->outer.count - 1].name : NULL);
}

static bool reorder(const TwTiler *tiler) {
  TwCandidateDraft *draft = tiler->draft;
  TwShapeLoops around = tiler->outer;
  if (tiler->host == tiler->shape->name)
    around = join(draft->arena, around, tiler->deep);
  return tw_draft_reorder(
      draft, tiler->host,
      tw_shape_loops_list_names(draft->arena, join(draft->arena, around, tiler->inner)));
}

/* Whether some stage is computed at its loops, or stored there; its write caches do not count. */
static bool has_guests(const TwTiler *tiler) {
  TwStageInfos stages = tw_schedule_get_stages(tiler->draft->schedule);
  for (int i = 0; i < stages.count; i++)
    if (stages.at[i].kind != TW_STAGE_WRITE_BACK &&
        g_strcmp0(stages.at[i].compute_place.stage, tiler->host) == 0)
      return true;
  return false;
}

static const char *find_write_cache(const TwTiler *tiler, TwPlace place) {
  TwStageInfos stages = tw_schedule_get_stages(tiler->draft->schedule);
  for (int i = 0; place.loop && i < stages.count; i++)
    if (stages.at[i].kind == TW_STAGE_WRITE_BACK &&
        tw_place_equal(stages.at[i].compute_place, place))
      return stages.at[i].name;
  return NULL;
}

/* Loops that hold other stages keep their order, which someone chose for the sake of those. */
static bool arrange(TwTiler *tiler, bool cuts) {
  TwCandidateDraft *draft = tiler->draft, earlier = *draft;
  TwTiler unarranged = *tiler;
  if (!has_guests(tiler) || (cuts && !tiler->is_contraction)) {
    const char *cache = find_write_cache(tiler, get_tile_place(tiler));
    tiler->outer = tw_list_copy(draft->arena, tiler->outer);
    tiler->deep = tw_list_copy(draft->arena, tiler->deep);
    tw_tiler_arrange(tiler, cuts);
    if (reorder(tiler)) {
      if (cache && !find_write_cache(tiler, get_tile_place(tiler)))
        tw_draft_try(draft, TW_STEP_COMPUTE_AT, cache, get_tile_place(tiler));
      return true;
    }
  }
  tw_draft_rewind(draft, &earlier);
  *tiler = unarranged;
  return reorder(tiler);
}

/* The stage itself then has one tile, with the loops that it began with. */
static void move_into_epilogue(TwTiler *tiler) {
  TwCandidateDraft *draft = tiler->draft;
  const TwStageShape *shape = tiler->shape;
  int columns = tw_shape_loops_find(tiler->inner, tiler->across->var);
  if (tiler->outer.count > 0)
    tw_draft_try(draft, TW_STEP_COMPUTE_AT, shape->name, get_tile_place(tiler));
  if (columns >= 0)
    tw_draft_mark(draft, tw_loop(tiler->host, tiler->inner.at[columns].name), TW_LOOP_VECTOR);
  tiler->inner = (TwShapeLoops){0};
  for (int i = 0; i < 2; i++) {
    const TwVar *axis = i == 0 ? tiler->down->var : tiler->across->var;
    tw_append(draft->arena, &tiler->inner,
              shape->loops.at[tw_shape_loops_find(shape->loops, axis)]);
  }
  TwShapeLoops own = join(draft->arena, tiler->deep, tiler->inner);
  tw_draft_reorder(draft, shape->name, tw_shape_loops_list_names(draft->arena, own));
}

/* A vector, or an intrinsic's axis, is one loop. */
static TwShapeLoops fuse_pieces(const TwTiler *tiler, TwShapeLoops loops) {
  TwCandidateDraft *draft = tiler->draft;
  const char *stage = tiler->shape->name;
  TwShapeLoops fused = {0};
  for (int i = 0; i < loops.count; i++) {
    TwShapeLoop *last = fused.count > 0 ? &fused.at[fused.count - 1] : NULL, loop = loops.at[i];
    if (last && last->axis == loop.axis &&
        tw_draft_try(draft, TW_STEP_FUSE, tw_loop(stage, last->name), tw_loop(stage, loop.name),
                     loop.name)) {
      loop.trips *= last->trips;
      *last = loop;
    } else {
      tw_append(draft->arena, &fused, loop);
    }
  }
  return fused;
}

/* Channels that were put inside the pixels share their vectors. */
static void fuse_channels(TwTiler *tiler) {
  const char *stage = tiler->shape->name;
  const TwShapeLoop *last =
      tiler->inner.count > 1 ? &tiler->inner.at[tiler->inner.count - 1] : NULL;
  if (last && is_of_channels(tiler, last) &&
      tw_draft_try(tiler->draft, TW_STEP_FUSE, tw_loop(stage, last[-1].name),
                   tw_loop(stage, last->name), last[-1].name))
    tiler->inner = without(tiler->draft->arena, tiler->inner, tiler->inner.count - 1);
}

static void unroll_depth(const TwTiler *tiler) {
  TwCandidateDraft *draft = tiler->draft;
  const TwStageShape *shape = tiler->shape;
  if (shape->depth <= WINDOW && !tiler->is_contraction && decide(tiler, "window", true)) {
    for (int i = 0; i < tiler->deep.count; i++)
      tw_draft_mark(draft, tw_loop(shape->name, tiler->deep.at[i].name), TW_LOOP_UNROLLED);
    return;
  }
  const char *deepest = tiler->deep.at[tiler->deep.count - 1].name;
  TwHalves halves =
      tw_draft_split(draft, shape->name, deepest, choose(tiler, "unroll depth", TW_INTS(1, 4, 2)),
                     TW_TAIL_GUARD, deepest, "ru");
  if (halves.outer)
    tw_draft_mark(draft, tw_loop(shape->name, halves.inner), TW_LOOP_UNROLLED);
}

/* False if its intrinsic does not fit. */
static bool mark_tile(const TwTiler *tiler) {
  TwCandidateDraft *draft = tiler->draft;
  const char *name = tiler->shape->name;
  const TwShapeLoop *deepest = tiler->deep.count ? &tiler->deep.at[tiler->deep.count - 1] : NULL;
  if (tiler->tile.intrinsic)
    return deepest && deepest->trips >= LEAST_CALL_DEPTH && !tw_shape_is_slanted(tiler->shape) &&
           tw_draft_try(draft, TW_STEP_TENSORIZE, tw_loop(name, deepest->name),
                        tiler->tile.intrinsic->description->name);
  for (int i = 0; i < tiler->inner.count; i++) {
    TwPlace loop = {name, tiler->inner.at[i].name};
    if (i == tw_shape_loops_find(tiler->inner, tiler->across->var))
      tw_draft_mark(draft, loop, TW_LOOP_VECTOR);
    else if (deepest || is_of_channels(tiler, &tiler->inner.at[i]) ||
             decide(tiler, "unroll rows", true))
      tw_draft_mark(draft, loop, TW_LOOP_UNROLLED);
  }
  if (deepest)
    unroll_depth(tiler);
  return true;
}

static void cache_tile(const TwTiler *tiler, TwPlace place, bool favourite) {
  TwCandidateDraft *draft = tiler->draft;
  const char *name = tiler->shape->name;
  if (tiler->host == name && place.loop && tiler->deep.count > 0 && tiler->setting.is_root &&
      !find_write_cache(tiler, place) && decide(tiler, "cache", favourite))
    tw_draft_try(draft, TW_STEP_CACHE_WRITE, name, place,
                 tw_schedule_name_stage(draft->arena, draft->schedule, name, "_tile"));
}

static TwPlaces list_places(const TwTiler *tiler) {
  TwPlaces places = {get_tile_place(tiler),
                     {tiler->host, NULL},
                     {tiler->host, NULL},
                     tiler->tile.rows,
                     tiler->tile.columns};
  const TwVar *down = tiler->down ? tiler->down->var : NULL;
  int row = down ? tw_shape_loops_find(tiler->outer, down) : -1;
  TwShapeLoops blocks = {tiler->outer.at, .count = MAX(row, 0)};
  int strip = tw_shape_loops_find(blocks, down);
  strip = strip >= 0 ? strip : tw_shape_loops_find(blocks, tiler->across->var);
  places.row.loop = row >= 0 ? tiler->outer.at[row].name : NULL;
  places.strip.loop = strip >= 0 ? tiler->outer.at[strip].name : NULL;
  return places;
}

/* An epilogue whose loops were not made for the tile follows each row of tiles, where its own
 * vectors have room to run. */
static void finish_with_epilogue(const TwTiler *tiler, bool is_new) {
  const TwStage *epilogue = tiler->setting.epilogue;
  TwPlaces places = list_places(tiler);
  TwPlace place = is_new || !places.row.loop ? places.tile : places.row;
  bool has_depth_blocks = false;
  for (int i = 0; i < tiler->outer.count; i++)
    has_depth_blocks |= tiler->outer.at[i].is_reduction;
  if (!is_new)
    cache_tile(tiler, place, !has_depth_blocks);
  bool follows = place.loop &&
                 tw_draft_try(tiler->draft, TW_STEP_COMPUTE_AFTER, epilogue->tensor->name, place);
  tw_schedule_loops(tiler->draft, epilogue, (TwSetting){.is_root = !follows});
}

/* The rows of a contraction's tile share the vectors that they load, so the favourite is an axis
 * along which those do not move. */
static const TwShapeAxis *choose_rows_axis(const TwTiler *tiler) {
  const TwStageShape *shape = tiler->shape;
  if (!tiler->is_contraction || shape->spatial.count == 2)
    return shape->spatial.count > 1 ? tiler->across - 1 : NULL;
  int favourite = shape->spatial.count - 2;
  for (int i = 0; i < shape->spatial.count - 1; i++) {
    bool shares = true;
    for (int j = 0; j < shape->loads.count; j++)
      shares &= !tw_expr_uses_var(shape->loads.at[j], tiler->across->var) ||
                !tw_expr_uses_var(shape->loads.at[j], shape->spatial.at[i].var);
    favourite = shares ? i : favourite;
  }
  return &shape->spatial.at[choose(
      tiler, "rows axis", TW_INTS(favourite, shape->spatial.count - 2, shape->spatial.count - 3))];
}

/* A tile that the user made is made anew if the draft names its stage, or as a choice. */
static bool wants_tile(const TwTiler *tiler) {
  const TwCandidateDraft *draft = tiler->draft;
  if (tiler->shape->is_called ||
      !tw_draft_pursues(draft, tiler->is_contraction ? TW_IDEA_TILES : TW_IDEA_VECTORS))
    return false;
  return !tiler->shape->is_vectorized || decide(tiler, "tile anew", draft->stages.count > 0);
}

static TwPlaces tile_loops(TwCandidateDraft *draft, const TwStageShape *shape, TwSetting setting) {
  TwTiler tiler = {draft,
                   shape,
                   setting,
                   tw_shape_is_contraction(shape),
                   &shape->spatial.at[shape->spatial.count - 1],
                   .host = shape->name};
  tiler.down = choose_rows_axis(&tiler);
  bool is_new = wants_tile(&tiler);
  /* A transposed operand must be packed before it can be loaded in vectors, and a pack fixes the
   * order of the loops around it. */
  bool blocks = tw_draft_pursues(draft, tiler.is_contraction ? TW_IDEA_BLOCKS : TW_IDEA_STRIPS) ||
                (is_new && tiler.is_contraction && count_strided(shape, shape->spatial) > 0);
  TwCandidateDraft earlier = *draft;
  if (is_new) {
    cut_tile(&tiler);
    if (!arrange(&tiler, blocks && setting.is_root)) {
      tw_draft_rewind(draft, &earlier);
      return (TwPlaces){0};
    }
    if (tiler.host != shape->name)
      move_into_epilogue(&tiler);
    tiler.inner = fuse_pieces(&tiler, tiler.inner);
    fuse_channels(&tiler);
    tiler.deep = tiler.tile.intrinsic ? fuse_pieces(&tiler, tiler.deep) : tiler.deep;
  } else {
    read_tile(&tiler);
    blocks &= tiler.inner.count > 0 || !tiler.is_contraction;
    if (blocks && setting.is_root && decide(&tiler, "arrange", true))
      arrange(&tiler, true);
  }
  if (tiler.is_contraction && blocks)
    tw_tiler_pack(&tiler);
  if (is_new && !mark_tile(&tiler)) {
    TwStageShape wiser = *shape;
    tw_append(draft->arena, &wiser.misfits, tiler.tile.intrinsic->description->name);
    *draft = earlier;
    return tile_loops(draft, &wiser, setting);
  }
  if (is_new)
    cache_tile(&tiler, get_tile_place(&tiler),
               !tiler.tile.intrinsic && (shape->depth > WINDOW || tiler.tile.rows > 1));
  if (setting.epilogue && tiler.host == shape->name)
    finish_with_epilogue(&tiler, is_new);
  return list_places(&tiler);
}

static TwPlaces list_rows(const TwStageShape *shape) {
  int row = shape->loops.count - 1;
  while (row >= 0 && shape->loops.at[row].is_reduction)
    row--;
  return (TwPlaces){.row = {shape->name, row >= 0 ? shape->loops.at[row].name : NULL}};
}

/* Partial results in the lanes of a few vectors, which are then reduced. */
static TwPlaces reduce_in_lanes(TwCandidateDraft *draft, const TwStageShape *shape) {
  const TwShapeAxis *axis = &shape->reduction.at[shape->reduction.count - 1];
  const char *loop = shape->loops.at[tw_shape_loops_find(shape->loops, axis->var)].name;
  /* More of them hide more latency, but take longer to merge. */
  int ample = axis->trips / (shape->lanes * shape->lanes);
  int vectors = tw_draft_choose(draft, shape->name, "partials",
                                TW_INTS(ample >= 32  ? 4
                                        : ample >= 4 ? 2
                                                     : 1,
                                        2, 4, 1, 8));
  TwCandidateDraft earlier = *draft;
  TwHalves halves =
      tw_draft_split(draft, shape->name, loop, vectors * shape->lanes, TW_TAIL_GUARD, loop, "oi");
  const char *partial = tw_schedule_name_stage(draft->arena, draft->schedule, shape->name, "_part");
  if (!halves.outer ||
      !tw_draft_try(draft, TW_STEP_RFACTOR, tw_loop(shape->name, halves.inner), partial) ||
      !tw_draft_mark(draft, tw_loop(partial, halves.inner), TW_LOOP_VECTOR)) {
    tw_draft_rewind(draft, &earlier);
    return list_rows(shape);
  }
  TwAxes axes = shape->stage->axes;
  const TwVar *last =
      shape->spatial.count > 0 ? shape->spatial.at[shape->spatial.count - 1].var : NULL;
  if (axes.count > 0 && shape->stage->data_ends.count > 0)
    last = axes.at[axes.count - 1].var;
  if (!last)
    return (TwPlaces){0};
  TwPlace row = {shape->name, last->name};
  tw_draft_try(draft, TW_STEP_COMPUTE_AT, partial, row);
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
  return tw_draft_add_all(draft, offer.cure);
}

TwPlaces tw_schedule_loops(TwCandidateDraft *draft, const TwStage *stage, TwSetting setting) {
  TwStageShape shape = tw_find_shape(draft, stage);
  if (shape.is_factored)
    return list_rows(&shape);
  bool is_scalar = !shape.is_vectorized && !shape.is_called;
  if (shape.spatial.count + shape.reduction.count == 0 ||
      (is_scalar && use_intrinsic(draft, &shape)))
    return (TwPlaces){0};
  bool has_long_rows = is_scalar && shape.reduction.count > 0 &&
                       shape.reduction.at[shape.reduction.count - 1].trips >= shape.lanes &&
                       tw_draft_pursues(draft, TW_IDEA_VECTORS) &&
                       tw_schedule_find_stage(draft->schedule, shape.name)->scattered.count == 0;
  if (shape.spatial.count == 0)
    return has_long_rows ? reduce_in_lanes(draft, &shape) : (TwPlaces){0};
  if (has_long_rows &&
      count_strided(&shape, shape.reduction) < count_strided(&shape, shape.spatial) &&
      !setting.epilogue &&
      tw_draft_decide(draft, shape.name, "along rows", !tw_shape_is_contraction(&shape)))
    return reduce_in_lanes(draft, &shape);
  return tile_loops(draft, &shape, setting);
}
