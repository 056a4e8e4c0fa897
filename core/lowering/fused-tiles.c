/* A tile of a fused loop is no box: it may start anywhere in a row, and go on in the next. With
 *
 *   fuse S.y S.x -> p      split S.p 6 -> po pi
 *
 * the box around one tile is two whole rows. So a stage at po runs along p itself. Its innermost
 * fused root takes p from 6 * po to 6 * po + 5, its others take only 0, and that point stands for
 * the element (p / W, p % W). A buffer then has six rows, and the host finds its own at pi.
 *
 * A follower must take exactly the host's tile, which it gets from the host's fuses. A producer may
 * take more, and finds the fused loop in the indices that read it. Any other loop that moves
 * several of them serves likewise: a tile of G[Y[i], X[i]] is one element for each i, and not each
 * pair. */
#include "core/analysis/data-range.h"
#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/lowering/needs.h"
#include "core/lowering/phases.h"

/* Reads that overlap are computed once for each, which pays only while the tile is short. */
enum { LONGEST_OVERLAPPING_TILE = 64, MOST_TAPS = 64, LEAST_GAIN = 4 };

typedef struct {
  const TwExpr *old, *new;
} NumberExchange;

static const TwExpr *exchange_expr(const TwExpr *expr, void *data) {
  const NumberExchange *exchange = data;
  return tw_expr_equal(expr, exchange->old) ? exchange->new : NULL;
}

static const TwExpr *exchange(TwArena *arena, const TwExpr *expr, const TwExpr *old,
                              const TwExpr *new) {
  return tw_expr_rewrite(expr, &(TwRewriter){arena, .before_expr = exchange_expr,
                                             .data = &(NumberExchange){old, new}});
}

/* The fuses of a host, on their way to being undone. */
typedef struct {
  TwArena *arena;
  const TwPlanStage *stage;
  const TwNodeLoops *loops;
  TwVars inside;
  int cut_count;
  TwFusedTile tile;
} Unfusion;

static const TwCut *find_fuse(const TwAxisTree *axes, const TwVar *whole) {
  for (int i = 0; i < axes->cuts.count; i++)
    if (axes->cuts.at[i].relation->kind == TW_RELATION_FUSE &&
        axes->cuts.at[i].relation->whole == whole)
      return &axes->cuts.at[i];
  return NULL;
}

/* The value of `var` at the point whose coordinates are the roots. NULL unless each loop that was
 * fused is all that moves some root. */
static const TwExpr *number_points(Unfusion *unfusion, const TwVar *var) {
  TwArena *arena = unfusion->arena;
  const TwCut *cut = find_fuse(unfusion->loops->axes, var);
  if (cut) {
    unfusion->cut_count++;
    const TwExpr *outer = number_points(unfusion, cut->relation->outer);
    const TwExpr *inner = number_points(unfusion, cut->relation->inner);
    return outer && inner ? tw_add(arena, tw_mul(arena, outer, cut->stride), inner) : NULL;
  }
  const TwExpr *value = tw_axis_tree_find(unfusion->loops->axes, var)->value;
  for (int i = 0; i < unfusion->stage->spatial_count; i++) {
    const TwExpr *coordinate = unfusion->loops->coordinates.at[i];
    const TwExpr *base = tw_linear_normalize(arena, tw_sub(arena, coordinate, value));
    if (tw_expr_uses_any(coordinate, unfusion->inside) &&
        !tw_expr_uses_any(base, unfusion->inside)) {
      unfusion->tile.dimension = i;
      return tw_sub(arena, tw_var(arena, unfusion->stage->roots.at[i]), base);
    }
  }
  return NULL;
}

/* A pack takes its reader's coordinates to be elements, and so do the checks of an epilogue that
 * is not elementwise, and of an output in another stage's loop. */
static bool may_run_fused(const TwStageNode *node) {
  for (int i = 0; i < node->reads.count; i++)
    if (node->reads.at[i].source && node->reads.at[i].source->stage->kind == TW_STAGE_PACK)
      return false;
  for (int i = 0; i < node->epilogues.count; i++)
    if (!node->epilogues.at[i]->dimensions || !may_run_fused(node->epilogues.at[i]))
      return false;
  return node->conditions.count == 0 && node->recurrence.count == 0 &&
         node->sites[0]->members.count == 1 &&
         !(tw_stage_node_is_output(node) && tw_stage_node_get_leader(node)->place->parent);
}

static bool is_whole_rows(TwLowering *lowering, const TwCut *cut, TwInterval range) {
  TwArena *arena = lowering->arena;
  const TwExpr *column = tw_binary(arena, TW_OP_MOD, range.low, cut->stride);
  const TwExpr *next = tw_binary(arena, TW_OP_MOD, tw_offset(arena, range.high, 1), cut->stride);
  return tw_expr_is_int(cut->stride, NULL) &&
         tw_facts_prove_le(lowering->facts, tw_add(arena, column, next), tw_int(arena, 0));
}

const TwFusedTile *tw_find_fused_tile(TwLowering *lowering, const TwStageNode *follower,
                                      TwCuts gaps, TwIntervals written, TwExprs *conditions) {
  TwArena *arena = lowering->arena;
  const TwStageNode *host = follower->host;
  const TwNodeRegion *region = tw_get_region(lowering, host);
  if (gaps.count == 0 || lowering->tightness == TW_TIGHT_NOWHERE || region->fused ||
      (host->stage->is_epilogue && region->conditions.count > 0) || !may_run_fused(follower))
    return NULL;
  const TwCut *cut = &gaps.at[gaps.count - 1];
  const TwVar *fused = cut->relation->whole;
  Unfusion unfusion = {arena, host->stage, tw_get_loops(lowering, host),
                       .inside = tw_stage_node_list_loops(arena, host, follower->host_level)};
  TwFusedTile *tile = &unfusion.tile;
  if (cut->relation->kind != TW_RELATION_FUSE ||
      !(tile->number = number_points(&unfusion, fused)) || unfusion.cut_count != gaps.count)
    return NULL;
  TwInterval range = tw_find_written_range(lowering, host, follower->host_level, fused);
  if (is_whole_rows(lowering, cut, range))
    return NULL;

  const TwAxisTree *axes = unfusion.loops->axes;
  const TwExpr *value = tw_axis_tree_find(axes, fused)->value;
  tile->point = tw_plan_stage_list_roots(arena, host->stage, host->stage->spatial_count);
  const TwExpr *root = tile->point.at[tile->dimension];
  TwLoopSet heirs = tw_plan_stage_find_heirs(host->stage, fused);
  TwExprs guards = {0};
  for (int i = 0; i < axes->guards.count; i++) {
    const TwExpr *guard = exchange(arena, axes->guards.at[i], value, root);
    if (guard != axes->guards.at[i])
      tw_append(arena, &guards, guard);
  }
  TwIntervals box = tw_list_copy(arena, written);
  TwExprs found = tw_list_copy(arena, guards);
  for (int i = 0; i < box.count; i++) {
    if (!(tw_plan_stage_find_heirs(host->stage, host->stage->roots.at[i]) & heirs &
          tw_loops_inside(follower->host_level)))
      continue;
    tile->point.at[i] = exchange(arena, unfusion.loops->coordinates.at[i], value, root);
    tw_append(arena, &found, tile->point.at[i]);
    box.at[i] = i == tile->dimension ? range : (TwInterval){tw_int(arena, 0), tw_int(arena, 0)};
  }
  for (int i = 0; i < found.count; i++)
    if (tw_expr_uses_any(found.at[i], unfusion.inside))
      return NULL;
  for (int i = 0; i < box.count; i++)
    written.at[i] = box.at[i];
  *conditions = guards;
  lowering->has_tightened = true;
  return tw_clone(arena, TwFusedTile, tile);
}

/* The dividend in `expr` for which the tile's point is `point`, or NULL. It spares the host the
 * sum W * (p / W) + p % W. */
static const TwExpr *find_number(TwArena *arena, const TwNodeRegion *region, TwExprs point,
                                 const TwExpr *expr) {
  const TwVar *root = region->element_vars.at[region->fused->dimension];
  bool fits = expr->op == TW_OP_MOD;
  for (int i = 0; fits && i < region->element_vars.count; i++) {
    const TwExpr *own = region->fused->point.at[i];
    int64_t difference = 0;
    fits = !tw_expr_uses_var(own, root) ||
           (tw_linear_difference(arena, tw_expr_replace(arena, own, root, expr->args.at[0]),
                                 point.at[i], &difference) &&
            difference == 0);
  }
  const TwExpr *number = fits ? expr->args.at[0] : NULL;
  for (int i = 0; !number && i < expr->args.count; i++)
    number = find_number(arena, region, point, expr->args.at[i]);
  return number;
}

TwExprs tw_fuse_coordinates(TwArena *arena, const TwNodeRegion *region, TwExprs point) {
  const TwFusedTile *tile = region->fused;
  TwExprs coordinates = tw_list_copy(arena, point);
  for (int i = 0; i < tile->point.count; i++)
    if (tw_expr_uses_var(tile->point.at[i], region->element_vars.at[tile->dimension]))
      coordinates.at[i] = tw_int(arena, 0);
  const TwExpr *number = find_number(arena, region, point, point.at[tile->dimension]);
  coordinates.at[tile->dimension] =
      number ? number
             : tw_expr_substitute(arena, tile->number, region->element_vars,
                                  (TwExprs){.at = point.at, .count = tile->point.count});
  return coordinates;
}

static bool is_division(const TwExpr *expr) {
  return expr->op == TW_OP_DIV || expr->op == TW_OP_MOD;
}

/* The innermost dividend that moves. */
static const TwExpr *find_moving_dividend(const TwExpr *expr, TwVars moving) {
  const TwExpr *found = NULL;
  for (int i = 0; !found && i < expr->args.count; i++)
    found = find_moving_dividend(expr->args.at[i], moving);
  return !found && is_division(expr) && tw_is_about_indices(expr) &&
                 tw_expr_uses_any(expr->args.at[0], moving)
             ? expr->args.at[0]
             : found;
}

/* Whether different values of `root` give different elements: each quotient has its remainder. */
static bool is_one_to_one(TwArena *arena, TwSpans spans, const TwVar *root) {
  TwExprs known = {0};
  for (int i = 0; i < spans.count; i++) {
    TwLinear sum =
        spans.at[i].is_fused ? tw_linear_from_expr(arena, spans.at[i].map) : (TwLinear){0};
    TwExprs atoms = {0};
    for (int j = 0; j < sum.terms.count; j++)
      if (tw_expr_uses_var(sum.terms.at[j].atom, root))
        tw_append(arena, &atoms, sum.terms.at[j].atom);
    if (atoms.count == 1)
      tw_append(arena, &known, atoms.at[0]);
  }
  for (int i = 0; i < known.count; i++) {
    const TwExpr *half = known.at[i];
    TwOp other = half->op == TW_OP_DIV ? TW_OP_MOD : TW_OP_DIV;
    if (is_division(half) && tw_exprs_find(known, half->args.at[0]) < 0 &&
        tw_exprs_find(known, tw_binary(arena, other, half->args.at[0], half->args.at[1])) >= 0)
      tw_append(arena, &known, half->args.at[0]);
  }
  return tw_exprs_find(known, tw_var(arena, root)) >= 0;
}

/* Counts the other loops that move the fused spans, such as the taps of a convolution, with the
 * coordinate of dimension `counter`. Returns their number, or 0 if they are many. */
static int64_t count_taps(const TwReaderSweep *sweep, const TwStageNode *node, TwSpans spans,
                          int counter) {
  TwArena *arena = sweep->lowering->arena;
  const TwExpr *root = tw_var(arena, node->stage->roots.at[counter]);
  int64_t taps = 1;
  for (int i = 0; i < sweep->movers.count; i++) {
    TwMover mover = sweep->movers.at[i];
    bool is_used = false;
    for (int j = 0; j < spans.count; j++)
      is_used |= spans.at[j].is_fused && tw_expr_uses_var(spans.at[j].map, mover.var);
    int64_t last = 0;
    if (!is_used)
      continue;
    if (!tw_expr_equals_int(mover.range.low, 0) ||
        !tw_expr_is_int(tw_linear_normalize(arena, mover.range.high), &last) || last < 0 ||
        last >= MOST_TAPS / taps)
      return 0;
    const TwExpr *tap = last == 0 ? tw_int(arena, 0)
                                  : tw_binary(arena, TW_OP_MOD, tw_floor_div(arena, root, taps),
                                              tw_int(arena, last + 1));
    for (int j = 0; j < spans.count; j++)
      if (spans.at[j].is_fused)
        spans.at[j].map = tw_expr_replace(arena, spans.at[j].map, mover.var, tap);
    if (last > 0)
      spans.at[counter].position = tw_add(arena, tw_scale(arena, tw_var(arena, mover.var), taps),
                                          spans.at[counter].position);
    taps *= last + 1;
  }
  spans.at[counter].range.high = tw_int(arena, taps - 1);
  return taps;
}

/* A root that was never split is also a loop, which counts from the start of the region. */
static const TwExpr *restate_in_roots(const TwReaderSweep *sweep, const TwExpr *expr) {
  TwArena *arena = sweep->lowering->arena;
  TwVars roots = sweep->reader->stage->roots;
  TwExprs coordinates = tw_get_loops(sweep->lowering, sweep->reader)->coordinates;
  TwExprs loops = {0};
  for (int i = 0; i < roots.count; i++) {
    const TwExpr *root = tw_var(arena, roots.at[i]);
    const TwExpr *coordinate = tw_reader_sweep_specialize(sweep, coordinates.at[i]);
    tw_append(arena, &loops,
              tw_plan_stage_is_reversed(sweep->reader->stage, i)
                  ? coordinate
                  : tw_sub(arena, root, tw_sub(arena, coordinate, root)));
  }
  return tw_linear_normalize(arena, tw_expr_substitute(arena, expr, roots, loops));
}

/* In terms of the reader's loops, and without the casts that mark a map for the proof. */
static const TwExpr *restate_in_loops(const TwReaderSweep *sweep, const TwExpr *index) {
  TwArena *arena = sweep->lowering->arena;
  const TwExpr *plain =
      index->op == TW_OP_CAST ? tw_find_cast_index(arena, index->args.at[0]) : NULL;
  return tw_reader_sweep_specialize(
      sweep, tw_expr_substitute(arena, plain ? plain : index, sweep->reader->stage->roots,
                                tw_get_loops(sweep->lowering, sweep->reader)->coordinates));
}

/* The most values in a range, or G_MAXINT if nothing bounds them. */
static double count_values(TwLowering *lowering, TwInterval range) {
  int64_t most = 0;
  return range.low && range.high &&
                 tw_facts_upper_bound(lowering->facts,
                                      tw_sub(lowering->arena, range.high, range.low), &most)
             ? (double)most + 1
             : G_MAXINT;
}

/* The test that costs most loads nothing more. */
static bool may_move_together(const TwPlanStage *reader, const TwExpr *load) {
  if (load->args.count < 2 || tw_expr_count_nodes(load, TW_MAX_INDEX_NODES) > TW_MAX_INDEX_NODES)
    return false;
  for (int i = 0; i < reader->relations.count; i++)
    if (reader->relations.at[i].kind == TW_RELATION_FUSE)
      return true;
  for (int i = 0; i < reader->roots.count; i++) {
    int count = 0;
    for (int j = 0; j < load->args.count; j++)
      count += tw_expr_uses_var(load->args.at[j], reader->roots.at[i]);
    if (count > 1)
      return true;
  }
  return false;
}

static TwInts list_users(TwArena *arena, TwExprs indices, const TwExpr *part) {
  TwInts users = {0};
  for (int i = 0; i < indices.count; i++)
    if (exchange(arena, indices.at[i], part, tw_int(arena, 0)) != indices.at[i])
      tw_append(arena, &users, i);
  return users;
}

/* What moves two or more of the indices: a dividend, or else a coordinate of the reader; or NULL.
 */
static const TwExpr *find_common_part(const TwReaderSweep *sweep, TwExprs indices,
                                      bool *is_dividend) {
  TwArena *arena = sweep->lowering->arena;
  TwVars moving = {0};
  for (int i = 0; i < sweep->movers.count; i++)
    tw_append(arena, &moving, sweep->movers.at[i].var);
  for (int i = 0; i < indices.count; i++) {
    const TwExpr *part = find_moving_dividend(indices.at[i], moving);
    if ((*is_dividend = part && list_users(arena, indices, part).count > 1))
      return part;
  }
  TwExprs coordinates = tw_get_loops(sweep->lowering, sweep->reader)->coordinates;
  for (int i = 0; i < coordinates.count; i++) {
    const TwExpr *part = tw_reader_sweep_specialize(sweep, coordinates.at[i]);
    if (tw_expr_uses_any(part, moving) && list_users(arena, indices, part).count > 1)
      return part;
  }
  return NULL;
}

void tw_fuse_spans(const TwReaderSweep *sweep, const TwStageNode *node, bool is_only_read,
                   TwNeed *need) {
  TwLowering *lowering = sweep->lowering;
  TwArena *arena = lowering->arena;
  if (!may_move_together(sweep->reader->stage, need->read.load))
    return;
  TwExprs indices = {0};
  for (int i = 0; i < need->spans.count; i++)
    tw_append(arena, &indices, restate_in_loops(sweep, need->read.load->args.at[i]));
  bool is_dividend = false;
  const TwExpr *number = find_common_part(sweep, indices, &is_dividend);
  if (!number)
    return;

  TwInts dimensions = list_users(arena, indices, number);
  int last = dimensions.at[dimensions.count - 1];
  const TwVar *root = node->stage->roots.at[last];
  const TwExpr *zero = tw_int(arena, 0);
  TwSpans spans = tw_list_copy(arena, need->spans);
  double rival = 1;
  for (int i = 0; i < dimensions.count; i++) {
    int d = dimensions.at[i];
    int64_t extent = G_MAXINT;
    tw_expr_is_int(node->stage->tensor->shape.at[d], &extent);
    rival *= MIN(count_values(lowering, spans.at[d].range), (double)extent);
    spans.at[d] = (TwSpan){{zero, zero},
                           exchange(arena, indices.at[d], number, tw_var(arena, root)),
                           zero,
                           .is_fused = true};
  }
  spans.at[last].position = restate_in_roots(sweep, number);
  spans.at[last].range = tw_reader_sweep_bound(sweep, spans.at[last].position);
  double length = count_values(lowering, spans.at[last].range);
  int counter = dimensions.at[dimensions.count - 2];
  int64_t taps = count_taps(sweep, node, spans, counter);
  spans.at[counter].position = restate_in_roots(sweep, spans.at[counter].position);
  bool overlaps = taps > 1 || !is_only_read;
  if (taps == 0 || length >= (overlaps && is_dividend ? LONGEST_OVERLAPPING_TILE + 1 : G_MAXINT) ||
      length * (double)taps * (overlaps || !is_dividend ? LEAST_GAIN : 1) >= rival)
    return;
  /* The casts tell the proof that two coordinates may stand for one element. */
  if (tw_stage_node_is_reduction(node) && (taps > 1 || !is_one_to_one(arena, spans, root)))
    spans.at[last].map = tw_cast(arena, TW_INDEX, tw_cast(arena, TW_I64, spans.at[last].map));
  need->spans = spans;
}
