/* The region of a pack, which has a coordinate for each loop that moves its one read. With the
 * loops jo, k and ji around B[k, 16 * jo + ji], `pack B at root` has the coordinates [jo, k, ji].
 * Its point (a, b, c) stands for the element B[b, 16 * a + c], and the reader finds it at its own
 * (jo, k, ji). Those two maps are all that later phases know of packs.
 *
 * The layout is fixed at the step that made or last moved the pack, and later steps may split the
 * reader's loops further. So the reader's axes are worked out again, as they were at that step.
 *
 * A pack of a pack has a layout of its own, for the same reader. It finds each element where that
 * reader would have found it. A cache_read of a pack copies a box of the pack's coordinates. */
#include "core/analysis/linear.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/lowering/packed-read.h"
#include "core/lowering/phases.h"
#include "core/lowering/straightening.h"

/* The name that the reader's own steps know a site's loop by. */
static const TwVar *get_planned_loop(const TwStageNode *reader, const TwSite *site) {
  bool is_own = site->level < reader->stage->loops.count && reader->sites[site->level] == site;
  return is_own ? reader->stage->loops.at[site->level].var : site->var;
}

bool tw_find_layout(TwLowering *lowering, const TwStageNode *cache, TwVars *layout) {
  TwPackedRead read;
  if (!tw_find_packed_read(lowering, cache, &read))
    return false;
  const TwStageNode *reader = read.reader;
  const TwExpr *load = tw_expr_substitute(lowering->arena, read.load, reader->stage->roots,
                                          tw_get_loops(lowering, reader)->coordinates);
  TwSites path = tw_site_list_path(lowering->arena, tw_stage_node_get_body(reader), cache->place);
  for (int i = 0; i < path.count; i++)
    if (path.at[i]->var && tw_expr_uses_var(load, path.at[i]->var))
      tw_append(lowering->arena, layout, get_planned_loop(reader, path.at[i]));
  *layout = tw_straighten_layout(lowering, reader, load, *layout);
  return true;
}

/* Restates what the reader knew at the pack's step in terms of the pack's roots. */
typedef struct {
  TwLowering *lowering;
  const TwStageNode *pack;
  const TwAxisTree *then; /* the reader's axes at that step */
  const TwAxisTree *now;
  TwVars vars;
  TwExprs values;
  TwVars inside; /* the loops inside the pack's place */
} Layout;

static bool refuse_change(const Layout *layout) {
  const TwPlanStage *stage = layout->pack->stage;
  TwStrings names = {0};
  for (int i = 0; i < stage->layout.count; i++)
    tw_append(layout->lowering->arena, &names, stage->layout.at[i]->name);
  g_autofree char *joined = tw_join_names(names, G_MAXINT);
  tw_refuse(layout->lowering,
            _("step %d laid %s out by the loops [%s], and this changes which loops read %s inside "
              "%s"),
            stage->layout_step, stage->name, joined, stage->tensor->name,
            tw_site_describe(layout->lowering->arena, layout->pack->place));
  tw_error_set_detail(layout->lowering->error, TW_DETAIL_OUTDATED_PACK,
                      tw_arena_strdup(layout->lowering->arena, stage->name),
                      layout->lowering->arena);
  return false;
}

static void bind(Layout *layout, const TwVar *var, const TwExpr *value) {
  tw_append(layout->lowering->arena, &layout->vars, var);
  tw_append(layout->lowering->arena, &layout->values, value);
}

/* Binds each loop of the layout to its root, and lists the conditions on those of other stages. */
static bool bind_layout(Layout *layout, const TwStageNode *reader, TwExprs *position,
                        TwExprs *conditions) {
  TwArena *arena = layout->lowering->arena;
  const TwStageNode *pack = layout->pack;
  TwSites path = tw_site_list_path(arena, tw_stage_node_get_body(reader), pack->place);
  for (int i = 0; i < path.count; i++)
    if (path.at[i]->var)
      tw_append(arena, &layout->inside, path.at[i]->var);
  for (int i = 0; i < pack->stage->layout.count; i++) {
    const TwVar *var = pack->stage->layout.at[i];
    const TwAxisPart *part = tw_axis_tree_find(layout->then, var);
    const TwExpr *now = part && !part->is_gone ? tw_axis_tree_find(layout->now, var)->value : NULL;
    for (int j = 0; !now && j < path.count; j++) {
      if (path.at[j]->var != var)
        continue;
      now = tw_var(arena, var);
      TwExprs ends =
          tw_operands(arena, tw_get_header(layout->lowering, path.at[j])->loop.end, TW_OP_MIN);
      for (int k = 0; k < ends.count; k++)
        tw_append(arena, conditions, tw_binary(arena, TW_OP_LT, now, ends.at[k]));
    }
    if (!now)
      return refuse_change(layout);
    tw_append(arena, position, now);
    bind(layout, var, tw_var(arena, pack->stage->roots.at[i]));
  }
  for (int i = 0; i < layout->then->parts.count; i++) {
    const TwAxisPart *part = &layout->then->parts.at[i];
    if (!part->is_gone && !tw_expr_uses_any(part->value, pack->stage->layout))
      bind(layout, part->var, tw_axis_tree_find(layout->now, part->var)->value);
  }
  return true;
}

/* NULL if it depends on a loop that is neither in the layout nor outside the place. */
static const TwExpr *restate(const Layout *layout, const TwExpr *expr) {
  expr = tw_expr_substitute(layout->lowering->arena, expr, layout->vars, layout->values);
  return tw_expr_uses_any(expr, layout->inside) ? NULL : expr;
}

static TwExprs restate_conditions(const Layout *layout, TwExprs conditions, TwExprs kept) {
  for (int i = 0; i < conditions.count; i++) {
    const TwExpr *condition = restate(layout, conditions.at[i]);
    if (condition && tw_expr_uses_any(condition, layout->pack->stage->roots))
      tw_append(layout->lowering->arena, &kept, condition);
  }
  return kept;
}

static bool find_box(TwLowering *lowering, const TwStageNode *pack, const TwStageNode *reader,
                     TwExprs slots, TwIntervals *box) {
  TwArena *arena = lowering->arena;
  TwVars roots = pack->stage->roots;
  for (int i = 0; i < roots.count; i++) {
    const TwExpr *extent = NULL;
    for (int j = 0; j < slots.count; j++) {
      const TwExpr *end = tw_find_first_failure(arena, slots.at[j], roots.at[i]);
      if (end && !tw_expr_uses_any(end, roots))
        extent = extent ? tw_min(arena, extent, end) : end;
    }
    if (!extent) {
      tw_refuse(lowering,
                _("the extent of the loop %s changes inside %s, so it cannot be a dimension of %s"),
                pack->stage->layout.at[i]->name, tw_site_describe(lowering->arena, pack->place),
                pack->stage->name);
      return false;
    }
    if (reader->data_ends.count > 0 && tw_extent_is_endless(extent))
      return tw_refuse(lowering,
                       _("nothing limits the data that bounds the loop %s, so it cannot be a "
                         "dimension of %s; limit it with min() or `assume`"),
                       pack->stage->layout.at[i]->name, pack->stage->name);
    tw_append(arena, box, tw_interval_below(arena, extent));
  }
  return true;
}

/* The reader may guard its load, or stop sooner than the loops of the layout do. */
static bool keep_inside(const Layout *layout, TwPackedRead read, TwExprs coordinates,
                        TwNodeRegion *region) {
  TwLowering *lowering = layout->lowering;
  TwArena *arena = lowering->arena;
  TwExprs guards = {0};
  if (tw_is_gather(read.load) && !tw_guard_gather(lowering, layout->pack, read, &guards))
    return false;
  for (int i = 0; i < guards.count; i++) {
    const TwExpr *guard = restate(
        layout, tw_expr_substitute(arena, guards.at[i], read.reader->stage->roots, coordinates));
    if (!guard)
      return tw_refuse_gather(lowering, layout->pack, read);
    tw_append(arena, &region->conditions, guard);
  }
  for (int i = 0; i < region->element.count; i++) {
    const TwExpr *index = region->element.at[i];
    if (!tw_is_about_indices(index))
      continue;
    tw_append(arena, &region->conditions, tw_binary(arena, TW_OP_LE, tw_int(arena, 0), index));
    tw_append(arena, &region->conditions,
              tw_binary(arena, TW_OP_LT, index, read.load->tensor->shape.at[i]));
  }
  return true;
}

static bool lay_out(TwLowering *lowering, const TwStageNode *node, Layout *layout,
                    TwNodeRegion *region, TwIntervals *box) {
  TwArena *arena = lowering->arena;
  TwPackedRead read;
  if (!tw_find_packed_read(lowering, node, &read))
    return false;
  const TwStageNode *reader = read.reader;
  const TwNodeRegion *read_region = tw_get_region(lowering, reader);
  const TwNodeLoops *loops = tw_get_loops(lowering, reader);
  tw_enter_site(lowering, reader->place);
  TwAxisRequest request = {reader->stage, read_region->extents.at, loops->may_pad,
                           node->stage->layout_step, .unskewed = node->stage->layout};
  *layout = (Layout){lowering, node, tw_axis_tree_new(lowering->facts, &request, lowering->error),
                     .now = loops->axes};
  if (!layout->then)
    return false;
  /* The reader finds an element by its own loops, whatever the element's indices. */
  *region = (TwNodeRegion){0};
  TwExprs conditions = tw_axis_tree_list_conditions(layout->then);
  if (!bind_layout(layout, reader, &region->position, &conditions))
    return false;
  TwExprs coordinates = {0};
  for (int i = 0; i < reader->stage->roots.count; i++)
    tw_append(arena, &coordinates,
              tw_offset_to_coordinate(
                  arena, reader->stage, read_region, i,
                  tw_axis_tree_find(layout->then, reader->stage->roots.at[i])->value));
  const TwExpr *load =
      restate(layout, tw_expr_substitute(arena, read.load, reader->stage->roots, coordinates));
  if (!load)
    return refuse_change(layout);
  region->element = tw_expr_drop_aliases(arena, load)->args;
  region->slots = restate_conditions(layout, conditions, (TwExprs){0});
  region->unpadded = restate_conditions(layout, layout->then->padding, (TwExprs){0});
  region->unpadded = restate_conditions(layout, layout->then->point_padding, region->unpadded);
  region->conditions = region->slots;
  for (int i = 0; i < region->unpadded.count; i++)
    tw_append(arena, &region->conditions, region->unpadded.at[i]);
  if (!keep_inside(layout, read, coordinates, region) ||
      !find_box(lowering, node, reader, region->slots, box))
    return false;
  region->kept = *box;
  return true;
}

/* Adds `exprs`, of the roots of `outer`, at `position`. */
static void add_at(TwArena *arena, TwExprs *list, TwExprs exprs, const TwStageNode *outer,
                   TwExprs position) {
  for (int i = 0; i < exprs.count; i++)
    tw_append(arena, list, tw_expr_substitute(arena, exprs.at[i], outer->stage->roots, position));
}

/* For a pack of the pack `outer`, whose region is `held`. */
static bool find_in_outer(const Layout *layout, const TwStageNode *outer, const TwNodeRegion *held,
                          TwNodeRegion *region) {
  TwArena *arena = layout->lowering->arena;
  for (int i = 0; i < outer->stage->layout.count; i++) {
    const TwAxisPart *part = tw_axis_tree_find(layout->then, outer->stage->layout.at[i]);
    const TwExpr *position = restate(layout, part ? part->value : held->position.at[i]);
    if (!position)
      return refuse_change(layout);
    tw_append(arena, &region->source_position, position);
  }
  add_at(arena, &region->conditions, held->conditions, outer, region->source_position);
  return true;
}

/* One end of the coordinates that are read from a cache of a pack, or NULL. */
static const TwExpr *bound_position(TwLowering *lowering, const TwStageNode *cache,
                                    const TwNodeRegion *held, int dimension, bool upper) {
  const TwExpr *end = NULL;
  for (int i = 0; i < cache->readers.count; i++) {
    const TwStageNode *reader = cache->readers.at[i].reader;
    TwExprs position = tw_get_region(lowering, reader)->source_position;
    const TwExpr *bound =
        position.count > 0
            ? tw_bound_read(lowering, reader, position.at[dimension], cache->place, upper)
            : tw_bound_inside(lowering, held->position.at[dimension],
                              tw_stage_node_get_body(reader), cache->place, upper);
    if (!bound)
      return NULL;
    end = end ? (upper ? tw_max : tw_min)(lowering->arena, end, bound) : bound;
  }
  return end;
}

/* The part of `held`, the region of the pack `outer`, that is read inside the place of `node`. That
 * is a cache_read of the pack, or the pack itself. */
static void cut_from_outer(TwLowering *lowering, const TwStageNode *node, const TwStageNode *outer,
                           const TwNodeRegion *held, TwNodeRegion *region) {
  TwArena *arena = lowering->arena;
  TwExprs roots = tw_plan_stage_list_roots(arena, node->stage, node->stage->roots.count);
  *region = (TwNodeRegion){.position = held->position, .source_position = roots};
  TwExprs from_start = {0};
  for (int i = 0; i < roots.count; i++) {
    TwInterval read = {.low = bound_position(lowering, node, held, i, false)};
    read.high = bound_position(lowering, node, held, i, true);
    read =
        tw_clip_interval(lowering, node->place, read, tw_offset(arena, held->kept.at[i].high, 1));
    tw_append(arena, &region->kept, read);
    tw_append(arena, &from_start, tw_add(arena, read.low, roots.at[i]));
    tw_append(arena, &region->slots,
              tw_binary(arena, TW_OP_LT, roots.at[i], tw_measure_interval(lowering, read)));
  }
  add_at(arena, &region->element, held->element, outer, roots);
  add_at(arena, &region->conditions, held->conditions, outer, roots);
  add_at(arena, &region->slots, held->slots, outer, from_start);
  add_at(arena, &region->unpadded, held->unpadded, outer, from_start);
}

static bool uses_loop_around(const TwExpr *expr, const TwSite *place) {
  for (const TwSite *site = place; site->parent; site = site->parent)
    if (tw_expr_uses_var(expr, site->var))
      return true;
  return false;
}

/* A later step may have moved a loop of the layout, or a part of one, out of the pack's place. The
 * pack keeps that dimension, but copies only what is read of it. If the loop has left a pack that
 * this one copies too, then nothing else is there to copy. */
static bool drop_unread(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                        TwIntervals *box) {
  const TwStageNode *outer = tw_find_outer_layout(node);
  bool has_moved = false, is_copied = false, must_cut = false;
  for (int i = 0; i < node->readers.count; i++)
    is_copied |= node->readers.at[i].reader->stage->kind == TW_STAGE_PACK;
  for (int i = 0; i < region->position.count; i++) {
    const TwExpr *position = region->position.at[i];
    has_moved |= uses_loop_around(position, node->place);
    if (!outer || !uses_loop_around(position, outer->place))
      continue;
    if (is_copied || !tw_is_known_at(lowering, position, node->place))
      return refuse_change(&(Layout){lowering, .pack = node});
    must_cut = true;
  }
  if (has_moved && is_copied) {
    region->note =
        tw_arena_printf(lowering->arena,
                        _("%s is laid out by a loop that is now outside %s, so it copies more "
                          "than is read there; compute_at lays it out again"),
                        node->stage->name, tw_site_describe(lowering->arena, node->place));
  } else if (must_cut || (has_moved && lowering->tightness > TW_TIGHT_NOWHERE)) {
    TwNodeRegion whole = *region;
    cut_from_outer(lowering, node, node, &whole, region);
    region->source_position = whole.source_position;
    *box = region->kept;
    lowering->has_tightened = true;
  }
  return true;
}

/* Another reader of `outer` would be a second read, and may not have its loops yet. */
static bool check_only_reader(TwLowering *lowering, const TwStageNode *node,
                              const TwStageNode *outer) {
  while (node != outer) {
    const TwStageNode *source = node->reads.at[0].source;
    if (source->readers.count > 1)
      return tw_refuse(lowering, _("a pack is laid out for one read, but both %s and %s read %s"),
                       source->readers.at[0].reader->stage->name,
                       source->readers.at[1].reader->stage->name, source->stage->name);
    node = source;
  }
  return true;
}

static bool lay_out_in_full(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                            TwIntervals *box) {
  const TwStageNode *outer = tw_find_outer_layout(node);
  Layout layout;
  TwNodeRegion held;
  /* While a step is finding the layout of the outer pack, it has none. */
  if (!outer || outer->stage->layout_step == 0)
    return lay_out(lowering, node, &layout, region, box);
  if (!check_only_reader(lowering, node, outer))
    return false;
  /* The region of the outer pack is entered later, but needs only the reader that both serve. */
  if (!lay_out_in_full(lowering, outer, &held, &(TwIntervals){0}))
    return false;
  if (!node->stage->copied_pack)
    return lay_out(lowering, node, &layout, region, box) &&
           find_in_outer(&layout, outer, &held, region);
  cut_from_outer(lowering, node, outer, &held, region);
  *box = region->kept;
  return true;
}

bool tw_lay_out_pack(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                     TwIntervals *box) {
  return lay_out_in_full(lowering, node, region, box) &&
         (node->stage->copied_pack || drop_unread(lowering, node, region, box));
}
