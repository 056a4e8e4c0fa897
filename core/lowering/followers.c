/* The region of a write-back or an epilogue: exactly the elements that its host has written inside
 * the follower's place. More would copy elements that hold nothing yet.
 *
 * Mostly they are a box, which coverage.c finds. But if i is split into o and t < 4, with t
 * outside, one iteration of t writes every fourth element, and its box has gaps. The region then
 * gets conditions, found by undoing the splits and fuses: element i has o = i / 4 and t = i % 4, so
 * it was written in this iteration just if i % 4 == t. A tile of a fused loop needs none, since the
 * follower runs along that loop (fused-tiles.c). A tile of a skewed loop is a slanted band, such as
 * 8 * wo <= j + i <= 8 * wo + 7, which the follower's loops take as their bounds. */
#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/lowering/phases.h"

/* The loops of the host, as they are for the element at the follower's roots. */
typedef struct {
  TwArena *arena;
  const TwStageNode *node;
  const TwAxisTree *axes; /* the host's */
  TwVars vars;
  TwExprs values;
  TwExprs tests;
  TwLoopSet slanted; /* the loops of skews, if one of those lies across the place */
} Inverse;

/* Whether some of the loops over `var` are inside the follower's place. */
static bool moves(const TwStageNode *node, const TwVar *var) {
  return tw_plan_stage_find_heirs(node->host->stage, var) & tw_loops_inside(node->host_level);
}

/* Whether some are outside it. */
static bool stays(const TwStageNode *node, const TwVar *var) {
  return tw_plan_stage_find_heirs(node->host->stage, var) & ~tw_loops_inside(node->host_level);
}

/* The cuts that leave gaps in the box: a stride, or a piece of a fused loop. */
static TwCuts list_gaps(const TwStageNode *node, const TwAxisTree *axes) {
  TwCuts gaps = {0};
  bool may_be_empty = false;
  for (int i = 0; i < axes->cuts.count; i++)
    may_be_empty |= axes->cuts.at[i].relation->kind == TW_RELATION_PARTS &&
                    !tw_expr_is_int(axes->cuts.at[i].stride, NULL);
  for (int i = 0; i < axes->cuts.count; i++) {
    const TwCut *cut = &axes->cuts.at[i];
    const TwRelation *relation = cut->relation;
    bool has_gaps = relation->kind == TW_RELATION_FUSE || relation->kind == TW_RELATION_SKEW
                        ? moves(node, relation->whole) && stays(node, relation->whole)
                        : moves(node, relation->outer) &&
                              (stays(node, relation->inner) ||
                               (cut->last_start && may_be_empty && stays(node, relation->outer)));
    if (has_gaps && !relation->is_reduction)
      tw_append(axes->arena, &gaps, *cut);
  }
  return gaps;
}

static bool is_slanted(const Inverse *inverse, const TwVar *var) {
  return inverse->slanted & tw_plan_stage_find_heirs(inverse->axes->stage, var);
}

/* value == actual, as two tests in which the quotients that `value` ends in are multiplied out. */
static void add_band(Inverse *inverse, const TwExpr *value, const TwExpr *actual) {
  TwArena *arena = inverse->arena;
  const TwExpr *end = tw_offset(arena, actual, 1);
  for (int64_t divisor; tw_is_quotient(value) && tw_is_division_by_constant(value, &divisor);) {
    actual = tw_scale(arena, actual, divisor);
    end = tw_scale(arena, end, divisor);
    value = value->args.at[0];
  }
  tw_append(arena, &inverse->tests, tw_binary(arena, TW_OP_LE, actual, value));
  tw_append(arena, &inverse->tests, tw_binary(arena, TW_OP_LT, value, end));
}

/* A loop outside the place must have `value` now. One that lies across it is undone further. */
static void derive(Inverse *inverse, const TwVar *var, const TwExpr *value) {
  TwArena *arena = inverse->arena;
  if (!moves(inverse->node, var)) {
    const TwExpr *actual = tw_axis_tree_find(inverse->axes, var)->value;
    if (is_slanted(inverse, var))
      add_band(inverse, value, actual);
    else
      tw_append(arena, &inverse->tests, tw_binary(arena, TW_OP_EQ, value, actual));
  } else if (stays(inverse->node, var) || is_slanted(inverse, var)) {
    tw_append(arena, &inverse->vars, var);
    tw_append(arena, &inverse->values, value);
  }
}

static const TwExpr *look_up(const Inverse *inverse, const TwVar *var) {
  for (int i = 0; i < inverse->vars.count; i++)
    if (inverse->vars.at[i] == var)
      return inverse->values.at[i];
  return NULL;
}

/* Undoes a split or a skew, whose loop `whole` has this value. */
static void derive_parts(Inverse *inverse, const TwCut *cut, const TwExpr *whole) {
  TwArena *arena = inverse->arena;
  const TwRelation *relation = cut->relation;
  bool is_fixed = !moves(inverse->node, relation->outer);
  const TwExpr *outer = is_fixed ? tw_axis_tree_find(inverse->axes, relation->outer)->value
                                 : look_up(inverse, relation->outer);
  if (relation->kind == TW_RELATION_SKEW) {
    const TwExpr *start = tw_add(arena, tw_mul(arena, outer, cut->stride), cut->origin);
    derive(inverse, relation->inner, tw_add(arena, whole, start));
    return;
  }
  derive(inverse, relation->outer, tw_binary(arena, TW_OP_DIV, whole, cut->stride));
  derive(inverse, relation->inner,
         is_fixed && is_slanted(inverse, relation->whole)
             ? tw_sub(arena, whole, tw_mul(arena, outer, cut->stride))
             : tw_binary(arena, TW_OP_MOD, whole, cut->stride));
}

/* How far the last tile moves back can depend on the loop of an enclosing tile. */
static bool shift_varies_inside(TwArena *arena, const TwStageNode *node, const TwCut *cut) {
  return stays(node, cut->relation->whole) &&
         tw_expr_uses_any(cut->last_start,
                          tw_stage_node_list_loops(arena, node->host, node->host_level));
}

bool tw_pick_written(TwLowering *lowering, const TwStageNode *node, TwExprs element,
                     TwExprs *conditions) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *host = node->host->stage;
  Inverse inverse = {arena, node, .axes = tw_get_loops(lowering, node->host)->axes};
  TwCuts cuts = list_gaps(node, inverse.axes);
  TwLoopSet gaps = 0;
  for (int i = 0; i < cuts.count; i++) {
    if (cuts.at[i].relation->kind == TW_RELATION_SKEW)
      inverse.slanted = tw_plan_stage_find_slanted(host);
    gaps |= tw_plan_stage_find_heirs(host, cuts.at[i].relation->whole) | inverse.slanted;
  }
  for (int i = 0; i < element.count; i++)
    if (tw_plan_stage_find_heirs(host, host->roots.at[i]) & gaps)
      derive(&inverse, host->roots.at[i],
             tw_coordinate_to_offset(arena, host, tw_get_region(lowering, node->host), i,
                                     element.at[i]));
  for (int i = 0; i < inverse.axes->cuts.count; i++) {
    const TwCut *cut = &inverse.axes->cuts.at[i];
    const TwRelation *relation = cut->relation;
    const TwExpr *whole = look_up(&inverse, relation->whole);
    const TwExpr *outer = look_up(&inverse, relation->outer);
    const TwExpr *inner = look_up(&inverse, relation->inner);
    if (relation->kind == TW_RELATION_FUSE && outer && inner) {
      derive(&inverse, relation->whole, tw_add(arena, tw_mul(arena, outer, cut->stride), inner));
    } else if (cut->last_start && (whole || shift_varies_inside(arena, node, cut))) {
      return tw_refuse(lowering,
                       _("%s.%s has tail=shift, and the elements that are written inside %s do not "
                         "form a box, so %s cannot tell which they are"),
                       host->name, relation->whole->name, tw_site_describe(arena, node->place),
                       node->stage->name);
    } else if (whole) {
      derive_parts(&inverse, cut, whole);
    }
  }
  *conditions = inverse.tests;
  /* A host that is an epilogue has gaps of its own. */
  TwExprs inherited = tw_get_region(lowering, node->host)->conditions;
  TwVars axes = {.at = host->roots.at, host->spatial_count};
  for (int i = 0; host->is_epilogue && i < inherited.count; i++)
    if (tw_exprs_find(node->host->conditions, inherited.at[i]) < 0)
      tw_append(arena, conditions, tw_expr_substitute(arena, inherited.at[i], axes, element));
  return true;
}

/* Under reduction loops, an epilogue waits for their last iteration. A write-back that only
 * epilogues need is left out in that one, since they read its buffer. */
TwExprs tw_list_follower_tests(TwLowering *lowering, const TwStageNode *node) {
  TwArena *arena = lowering->arena;
  const TwNodeLoops *loops = tw_get_loops(lowering, node->host);
  const TwExpr *is_last = NULL;
  for (int i = 0; i <= node->host_level; i++) {
    const TwExpr *next = tw_offset(arena, tw_var(arena, node->host->sites[i]->var), 1);
    if (node->host->stage->loops.at[i].is_reduction)
      is_last = tw_and(arena, is_last, tw_binary(arena, TW_OP_GE, next, loops->ends[i]));
  }
  TwExprs tests = loops->untested[node->host_level + 1];
  if (node->stage->is_epilogue && is_last)
    tw_append(arena, &tests, is_last);
  if (!node->stage->is_epilogue && !tw_write_back_is_needed(node))
    tw_append(arena, &tests, is_last ? tw_negate(arena, is_last) : tw_bool(arena, false));
  return tests;
}

/* Restates a tile for the follower, whose roots are `element` in the order of its host's. */
static void adopt_tile(TwArena *arena, const TwStageNode *node, const TwFusedTile *tile,
                       TwExprs element, TwNodeRegion *region) {
  TwVars axes = {.at = node->host->stage->roots.at, element.count};
  TwFusedTile own = {tw_stage_node_match_dimension(node, node->host, tile->dimension),
                     tw_list_copy(arena, element),
                     tw_expr_substitute(arena, tile->number, axes, element)};
  for (int i = 0; i < element.count; i++)
    own.point.at[tw_stage_node_match_dimension(node, node->host, i)] =
        tw_expr_substitute(arena, tile->point.at[i], axes, element);
  region->conditions = tw_list_copy(arena, region->conditions);
  for (int i = 0; i < region->conditions.count; i++)
    region->conditions.at[i] = tw_expr_substitute(arena, region->conditions.at[i], axes, element);
  region->fused = tw_clone(arena, TwFusedTile, &own);
  region->element = own.point;
}

bool tw_follow_host(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                    TwIntervals *box) {
  TwArena *arena = lowering->arena;
  const TwStageNode *host = node->host;
  TwExprs element = {0};
  for (int i = 0; i < host->stage->spatial_count; i++)
    tw_append(arena, &element, region->element.at[tw_stage_node_match_dimension(node, host, i)]);
  tw_enter_site(lowering, node->place);
  TwIntervals written = tw_find_written_box(lowering, host, node->host_level, false);
  const TwFusedTile *tile =
      tw_find_fused_tile(lowering, node, list_gaps(node, tw_get_loops(lowering, host)->axes),
                         written, &region->conditions);
  if (!tile && !tw_pick_written(lowering, node, element, &region->conditions))
    return false;
  tile = tile ? tile : tw_get_region(lowering, host)->fused;
  if (tile)
    adopt_tile(arena, node, tile, element, region);
  *box = tw_list_copy(arena, written);
  region->kept = tw_list_copy(arena, written);
  for (int i = 0; i < written.count; i++) {
    int own = tw_stage_node_match_dimension(node, host, i);
    const TwExpr *extent = node->stage->tensor->shape.at[own];
    box->at[own] = written.at[i];
    bool is_shorter = !tw_expr_equal(extent, host->stage->tensor->shape.at[i]);
    if (is_shorter && !tw_expr_equal(region->element.at[own], element.at[i]))
      tw_append(arena, &region->conditions,
                tw_binary(arena, TW_OP_LT, region->element.at[own], extent));
    else if (is_shorter)
      box->at[own].high = tw_min(arena, written.at[i].high, tw_offset(arena, extent, -1));
    region->kept.at[own] =
        node->stage->is_epilogue ? tw_get_region(lowering, host)->kept.at[i] : box->at[own];
  }
  region->entry_tests = tw_list_follower_tests(lowering, node);
  return true;
}
