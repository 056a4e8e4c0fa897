#include "core/lowering/axes.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/base/limits.h"
#include "core/ir/walk.h"

static TwAxisPart *find_part(const TwAxisTree *tree, const TwVar *var) {
  for (int i = 0; i < tree->parts.count; i++)
    if (tree->parts.at[i].var == var)
      return &tree->parts.at[i];
  return NULL;
}

const TwAxisPart *tw_axis_tree_find(const TwAxisTree *tree, const TwVar *var) {
  return find_part(tree, var);
}

static void add_part(TwAxisTree *tree, const TwVar *var, TwLimits limits) {
  tw_append(tree->arena, &tree->parts,
            (TwAxisPart){var, tw_var(tree->arena, var), .limits = limits});
}

static const TwExpr *state_limit(TwArena *arena, const TwExpr *value, TwLimit limit) {
  return tw_binary(arena, TW_OP_LT, tw_scale(arena, value, limit.scale), limit.room);
}

const TwExpr *tw_axis_part_get_extent(TwArena *arena, const TwAxisPart *part, TwVars avoided) {
  const TwExpr *extent = NULL;
  for (int i = 0; i < part->limits.count; i++) {
    TwLimit limit = part->limits.at[i];
    if (tw_expr_uses_any(limit.room, avoided))
      continue;
    const TwExpr *count = tw_ceil_div(arena, limit.room, limit.scale);
    extent = extent ? tw_min(arena, extent, count) : count;
  }
  return extent;
}

static void replace_in(TwArena *arena, const TwExpr **expr, const TwVar *var, const TwExpr *value) {
  if (*expr)
    *expr = tw_expr_replace(arena, *expr, var, value);
}

void tw_axis_tree_replace(TwAxisTree *tree, const TwVar *var, const TwExpr *value) {
  TwArena *arena = tree->arena;
  for (int i = 0; i < tree->parts.count; i++) {
    TwAxisPart *part = &tree->parts.at[i];
    replace_in(arena, &part->value, var, value);
    for (int j = 0; j < part->limits.count; j++)
      replace_in(arena, &part->limits.at[j].room, var, value);
  }
  for (int i = 0; i < tree->cuts.count; i++)
    replace_in(arena, &tree->cuts.at[i].last_start, var, value);
  TwExprs lists[] = {tree->guards, tree->padding, tree->point_padding, tree->peels};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    for (int j = 0; j < lists[i].count; j++)
      replace_in(arena, &lists[i].at[j], var, value);
}

static TwVars list_loops(const TwAxisTree *tree) {
  TwVars loops = {0};
  for (int i = 0; i < tree->parts.count; i++)
    if (!tree->parts.at[i].is_gone)
      tw_append(tree->arena, &loops, tree->parts.at[i].var);
  return loops;
}

/* An extent that no iteration of the stage's own loops changes: that of a full tile. */
static const TwExpr *find_steady_extent(TwFacts *facts, const TwAxisTree *tree,
                                        const TwAxisPart *part) {
  TwArena *arena = tree->arena;
  const TwExpr *extent = tw_simplify(facts, tw_axis_part_get_extent(arena, part, list_loops(tree)));
  TwExprs rivals = tw_operands(arena, extent, TW_OP_MIN);
  for (int i = 0; i < rivals.count; i++)
    if (tw_expr_is_int(rivals.at[i], NULL))
      extent = rivals.at[i];
  return extent;
}

/* The same, but never negative. */
static const TwExpr *find_full_extent(TwFacts *facts, const TwAxisTree *tree,
                                      const TwAxisPart *part) {
  TwArena *arena = tree->arena;
  const TwExpr *extent = find_steady_extent(facts, tree, part);
  return tw_simplify(facts, tw_max(arena, extent, tw_int(arena, 0)));
}

static void mark_overrun(TwAxisTree *tree, const TwVar *var) {
  for (int i = tree->cuts.count; var; i--) {
    find_part(tree, var)->overruns = true;
    while (i > 0 && tree->cuts.at[i - 1].relation->outer != var &&
           tree->cuts.at[i - 1].relation->inner != var)
      i--;
    var = i > 0 ? tree->cuts.at[i - 1].relation->whole : NULL;
  }
}

static bool reaches_edge(const TwAxisPart *part) {
  for (int i = 0; i < part->limits.count; i++)
    if (part->limits.at[i].is_edge && part->limits.at[i].scale == 1)
      return true;
  return false;
}

static TwCut plan_cut(TwFacts *facts, const TwAxisTree *tree, const TwRelation *relation,
                      bool may_pad) {
  TwArena *arena = tree->arena;
  const TwAxisPart *whole = find_part(tree, relation->whole);
  TwCut cut = {relation, tw_int(arena, relation->factor), .tail = relation->tail};
  if (relation->kind == TW_RELATION_PARTS) {
    const TwExpr *share =
        tw_ceil_div(arena, find_full_extent(facts, tree, whole), relation->factor);
    cut.stride = tw_simplify(facts, share);
    if (tw_expr_equals_int(cut.stride, 0))
      cut.stride = tw_int(arena, 1);
  }
  if (!tw_expr_is_int(cut.stride, NULL) ||
      (cut.tail != TW_TAIL_PEEL && tw_plan_stage_is_slanted(tree->stage, relation->whole)) ||
      (cut.tail == TW_TAIL_PAD && !(may_pad && reaches_edge(whole))))
    cut.tail = TW_TAIL_GUARD;
  if (cut.tail == TW_TAIL_SHIFT) {
    const TwExpr *extent = tw_axis_part_get_extent(arena, whole, (TwVars){0});
    cut.last_start = tw_max(arena, tw_sub(arena, extent, cut.stride), tw_int(arena, 0));
  }
  return cut;
}

static void split(TwAxisTree *tree, TwCut cut) {
  TwArena *arena = tree->arena;
  const TwRelation *relation = cut.relation;
  const TwExpr *inner = tw_var(arena, relation->inner);
  const TwExpr *start = tw_mul(arena, tw_var(arena, relation->outer), cut.stride);
  int64_t stride = 0;
  TwLimits outer_limits = {0};
  TwLimits inner_limits = {0};
  tw_append(arena, &inner_limits, (TwLimit){1, cut.stride, .is_edge = false});
  if (!tw_expr_is_int(cut.stride, &stride))
    tw_append(arena, &outer_limits,
              (TwLimit){1, tw_int(arena, relation->factor), .is_edge = false});
  TwLimits limits = find_part(tree, relation->whole)->limits;
  for (int i = 0; i < limits.count; i++) {
    TwLimit limit = limits.at[i];
    /* Past the edge, a shifted tile would move back onto real elements, so neither loop pads. */
    limit.is_edge &= !cut.last_start;
    if (stride)
      tw_append(arena, &outer_limits,
                (TwLimit){limit.scale * stride, limit.room, limit.is_edge, limit.is_loose});
    if (cut.tail != TW_TAIL_SHIFT)
      limit.room = tw_sub(arena, limit.room, tw_scale(arena, start, limit.scale));
    if (cut.tail == TW_TAIL_PEEL)
      tw_append(arena, &tree->peels, state_limit(arena, tw_int(arena, stride - 1), limit));
    if (cut.tail == TW_TAIL_PAD && limit.is_edge && limit.scale == 1)
      tw_append(arena, relation->is_reduction ? &tree->point_padding : &tree->padding,
                state_limit(arena, inner, limit));
    else
      tw_append(arena, &inner_limits, limit);
  }
  if (cut.tail == TW_TAIL_PAD)
    mark_overrun(tree, relation->whole);
  find_part(tree, relation->whole)->is_gone = true;
  add_part(tree, relation->outer, outer_limits);
  add_part(tree, relation->inner, inner_limits);
  tw_append(arena, &tree->cuts, cut);
  if (cut.last_start)
    start = tw_min(arena, start, cut.last_start);
  tw_axis_tree_replace(tree, relation->whole, tw_add(arena, start, inner));
}

/* The fused loop runs over full rows. What else limited the two loops becomes a guard. */
static void fuse(TwFacts *facts, TwAxisTree *tree, const TwRelation *relation) {
  TwArena *arena = tree->arena;
  TwAxisPart *outer = find_part(tree, relation->outer);
  TwAxisPart *inner = find_part(tree, relation->inner);
  const TwExpr *row = find_full_extent(facts, tree, inner);
  TwVars avoided = list_loops(tree);
  TwLimits limits = {0};
  for (int side = 0; side < 2; side++) {
    TwAxisPart *part = side ? inner : outer;
    part->is_gone = true;
    for (int i = 0; i < part->limits.count; i++) {
      TwLimit limit = part->limits.at[i];
      const TwExpr *count = tw_simplify(facts, tw_ceil_div(arena, limit.room, limit.scale));
      bool is_steady = !tw_expr_uses_any(count, avoided);
      if (part == outer && is_steady)
        tw_append(arena, &limits, (TwLimit){1, tw_mul(arena, count, row), .is_edge = false});
      else if (part == outer || !is_steady || !tw_facts_prove_le(facts, row, count))
        tw_append(arena, &tree->guards, state_limit(arena, part->value, limit));
    }
  }
  add_part(tree, relation->whole, limits);
  tw_append(arena, &tree->cuts, (TwCut){relation, .stride = row});
  const TwExpr *whole = tw_var(arena, relation->whole);
  tw_axis_tree_replace(tree, relation->outer, tw_binary(arena, TW_OP_DIV, whole, row));
  tw_axis_tree_replace(tree, relation->inner, tw_binary(arena, TW_OP_MOD, whole, row));
}

static void skew(TwFacts *facts, TwAxisTree *tree, const TwRelation *relation) {
  TwArena *arena = tree->arena;
  TwAxisPart *whole = find_part(tree, relation->whole);
  const TwExpr *rows = find_steady_extent(facts, tree, find_part(tree, relation->outer));
  const TwExpr *lean = tw_scale(arena, tw_offset(arena, rows, -1), ABS(relation->factor));
  const TwExpr *extent = tw_add(arena, find_steady_extent(facts, tree, whole),
                                tw_offset(arena, lean, relation->delay));
  whole->is_gone = true;
  tw_append(arena, &tree->guards, tw_binary(arena, TW_OP_GE, whole->value, tw_int(arena, 0)));
  for (int i = 0; i < whole->limits.count; i++)
    if (!whole->limits.at[i].is_loose)
      tw_append(arena, &tree->guards, state_limit(arena, whole->value, whole->limits.at[i]));
  TwLimits limits = {0};
  tw_append(arena, &limits, (TwLimit){1, tw_linear_normalize(arena, extent), .is_loose = true});
  add_part(tree, relation->inner, limits);
  TwCut cut = {
      relation, tw_int(arena, relation->factor),
      .origin = tw_offset(arena, relation->factor < 0 ? lean : tw_int(arena, 0), relation->delay)};
  tw_append(arena, &tree->cuts, cut);
  const TwExpr *start = tw_scale(arena, tw_var(arena, relation->outer), relation->factor);
  const TwExpr *value =
      tw_sub(arena, tw_var(arena, relation->inner), tw_add(arena, start, cut.origin));
  tw_axis_tree_replace(tree, relation->whole, tw_linear_normalize(arena, value));
}

static bool is_too_intricate(const TwAxisTree *tree) {
  for (int i = 0; i < tree->parts.count; i++) {
    const TwAxisPart *part = &tree->parts.at[i];
    int count = tw_expr_count_nodes(part->value, TW_MAX_INDEX_NODES);
    for (int j = 0; j < part->limits.count && count <= TW_MAX_INDEX_NODES; j++)
      count += tw_expr_count_nodes(part->limits.at[j].room, TW_MAX_INDEX_NODES);
    if (count > TW_MAX_INDEX_NODES)
      return true;
  }
  return false;
}

/* The product of the factors and constant extents that a loop's arithmetic multiplies. */
static double measure_scale(const TwAxisTree *tree, const TwCut *cut) {
  int64_t stride = 1;
  tw_expr_is_int(cut->stride, &stride);
  double scale = MAX((double)stride, (double)cut->relation->factor);
  if (cut->relation->kind == TW_RELATION_FUSE)
    return scale;
  for (const TwCut *earlier = cut; earlier-- > tree->cuts.at;) {
    if (earlier->relation->kind == TW_RELATION_SKEW)
      continue;
    if (earlier->relation->kind == TW_RELATION_FUSE
            ? earlier->relation->whole == cut->relation->whole
            : earlier->relation->outer == cut->relation->whole)
      return scale * measure_scale(tree, earlier);
    if (earlier->relation->inner == cut->relation->whole)
      return scale * measure_scale(tree, earlier) / MAX(1.0, (double)earlier->relation->factor);
  }
  return scale;
}

/* A skew mixes the axes, so there the factors of all of them count. */
static double measure_slanted_scale(const TwAxisTree *tree, const TwRelation *last) {
  double scale = 1;
  for (const TwRelation *each = tree->stage->relations.at; each <= last; each++)
    if (each->kind != TW_RELATION_FUSE && tw_plan_stage_is_slanted(tree->stage, each->whole))
      scale *= (double)ABS(each->factor);
  return scale;
}

static bool apply_relation(TwFacts *facts, TwAxisTree *tree, const TwRelation *relation,
                           bool may_pad, GError **error) {
  if (measure_slanted_scale(tree, relation) > (double)(INT64_C(1) << TW_MAX_TILE_BITS))
    return tw_fail(error, TW_ERROR_LIMIT, NULL,
                   _("the factors of the skewed loops of %s would multiply to more than the limit "
                     "of 2^%d; use smaller ones"),
                   tree->stage->name, TW_MAX_TILE_BITS);
  if (relation->kind == TW_RELATION_FUSE) {
    fuse(facts, tree, relation);
  } else if (relation->kind == TW_RELATION_SKEW) {
    skew(facts, tree, relation);
  } else {
    TwCut cut = plan_cut(facts, tree, relation, may_pad);
    TwAxisTree trial = *tree;
    tw_append(tree->arena, &trial.cuts, cut);
    if (measure_scale(&trial, &trial.cuts.at[tree->cuts.count]) >
        (double)(INT64_C(1) << TW_MAX_TILE_BITS))
      return tw_fail(error, TW_ERROR_LIMIT, NULL,
                     _("the tiles of %s would span more than the limit of 2^%d elements of one "
                       "axis; use smaller factors"),
                     tree->stage->name, TW_MAX_TILE_BITS);
    split(tree, cut);
  }
  return !is_too_intricate(tree) ||
         tw_fail(error, TW_ERROR_LIMIT, NULL,
                 _("the splits and fuses of %s make an index longer than the limit of %d "
                   "operations; fuse and shift less often"),
                 tree->stage->name, TW_MAX_INDEX_NODES);
}

TwAxisTree *tw_axis_tree_new(TwFacts *facts, const TwAxisRequest *request, GError **error) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwPlanStage *stage = request->stage;
  TwAxisTree *tree = tw_new(arena, TwAxisTree);
  *tree = (TwAxisTree){.arena = arena, .stage = stage};
  for (int i = 0; i < stage->roots.count; i++) {
    TwExprs rooms = tw_operands(arena, request->extents[i], TW_OP_MIN);
    TwLimits limits = {0};
    for (int j = 0; j < rooms.count; j++)
      tw_append(arena, &limits, (TwLimit){1, rooms.at[j], .is_edge = true});
    if (limits.count > 0)
      add_part(tree, stage->roots.at[i], limits);
  }
  for (int i = 0; i < stage->relations.count; i++) {
    const TwRelation *relation = &stage->relations.at[i];
    const TwVar *source = relation->kind == TW_RELATION_FUSE ? relation->outer : relation->whole;
    if (relation->kind == TW_RELATION_SKEW &&
        tw_expr_uses_any(tw_var(arena, source), request->unskewed))
      continue;
    if (relation->step <= request->last_step && find_part(tree, source) &&
        !apply_relation(facts, tree, relation, request->may_pad && request->may_pad[i], error))
      return NULL;
  }
  return tree;
}

static TwExprs list_limits(const TwAxisTree *tree, bool only_loose) {
  TwExprs conditions = {0};
  for (int i = 0; i < tree->parts.count; i++) {
    const TwAxisPart *part = &tree->parts.at[i];
    for (int j = 0; !part->is_gone && j < part->limits.count; j++)
      if (!only_loose || part->limits.at[j].is_loose)
        tw_append(tree->arena, &conditions,
                  state_limit(tree->arena, part->value, part->limits.at[j]));
  }
  return conditions;
}

TwExprs tw_axis_tree_list_loose(const TwAxisTree *tree) {
  return list_limits(tree, true);
}

TwExprs tw_axis_tree_list_conditions(const TwAxisTree *tree) {
  TwExprs conditions = list_limits(tree, false);
  for (int i = 0; i < tree->guards.count; i++)
    tw_append(tree->arena, &conditions, tree->guards.at[i]);
  return conditions;
}
