/* The part of its axes that a stage covers inside one of its loops: what it reads there, and what
 * it writes, for write caches and epilogues. */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/lowering.h"

typedef struct {
  TwArena *arena;
  const TwAxisTree *axes;
  TwLoopSet inside;
  TwVars inside_vars;
  bool with_padding;
} View;

static View view_from(TwArena *arena, const TwStageNode *node, int level, bool with_padding) {
  return (View){arena, node->axes, tw_loops_inside(level),
                tw_stage_node_list_loops(arena, node, level), with_padding};
}

static bool moves(const View *view, const TwVar *var) {
  return tw_plan_stage_find_heirs(view->axes->stage, var) & view->inside;
}

static bool stays(const View *view, const TwVar *var) {
  return tw_plan_stage_find_heirs(view->axes->stage, var) & ~view->inside;
}

static const TwCut *find_consumer(const TwAxisTree *axes, const TwVar *var) {
  const TwCut *cut = axes->cuts.at;
  while (cut->relation->kind == TW_RELATION_FUSE
             ? cut->relation->outer != var && cut->relation->inner != var
             : cut->relation->whole != var)
    cut++;
  return cut;
}

static const TwExpr *find_start(TwArena *arena, const TwCut *cut, const TwExpr *outer) {
  const TwExpr *start = tw_mul(arena, outer, cut->stride);
  return cut->last_start ? tw_min(arena, start, cut->last_start) : start;
}

static TwInterval find_range(const View *view, const TwVar *var) {
  TwArena *arena = view->arena;
  const TwAxisPart *part = tw_axis_tree_find(view->axes, var);
  if (!moves(view, var))
    return (TwInterval){part->value, part->value};
  bool overruns = view->with_padding && part->overruns;
  const TwExpr *last =
      tw_offset(arena, tw_axis_part_get_extent(arena, part, view->inside_vars), -1);
  TwInterval range = {tw_int(arena, 0), last};
  if (!stays(view, var) && !overruns)
    return range;
  const TwCut *cut = find_consumer(view->axes, var);
  if (cut->relation->kind != TW_RELATION_FUSE) {
    TwInterval outer = find_range(view, cut->relation->outer);
    TwInterval inner = find_range(view, cut->relation->inner);
    range.low = tw_add(arena, find_start(arena, cut, outer.low), inner.low);
    TwExprs highs = tw_operands(arena, inner.high, TW_OP_MIN);
    for (int i = 0; i < highs.count; i++) {
      const TwExpr *high = tw_add(arena, find_start(arena, cut, outer.high), highs.at[i]);
      range.high = i ? tw_min(arena, range.high, high) : high;
    }
  } else if (var == cut->relation->outer) {
    TwInterval whole = find_range(view, cut->relation->whole);
    range.low = tw_binary(arena, TW_OP_DIV, whole.low, cut->stride);
    range.high = tw_binary(arena, TW_OP_DIV, whole.high, cut->stride);
  }
  if (!overruns)
    range.high = tw_min(arena, range.high, last);
  return range;
}

TwIntervals tw_find_written_box(TwLowering *lowering, const TwStageNode *node, int level,
                                bool with_padding) {
  View view = view_from(lowering->arena, node, level, with_padding);
  TwIntervals box = {0};
  for (int i = 0; i < node->stage->spatial_count; i++) {
    TwInterval range = find_range(&view, node->stage->roots.at[i]);
    const TwExpr *start = node->starts.at[i];
    tw_append(lowering->arena, &box,
              (TwInterval){tw_simplify(lowering->facts, tw_add(view.arena, start, range.low)),
                           tw_simplify(lowering->facts, tw_add(view.arena, start, range.high))});
  }
  return box;
}

const TwExpr *tw_bound_read(TwLowering *lowering, const TwStageNode *reader, const TwExpr *index,
                            const TwSite *place, bool upper) {
  TwArena *arena = lowering->arena;
  TwVars roots = reader->stage->roots;
  if (!tw_is_about_indices(index))
    return NULL;
  bool is_own = place->depth > reader->place->depth;
  View view = view_from(arena, reader, is_own ? place->level : -1, true);
  tw_enter_site(lowering, tw_stage_node_get_body(reader));
  TwVars offsets = {0};
  TwExprs coordinates = {0};
  for (int i = 0; i < roots.count; i++) {
    tw_append(arena, &offsets, tw_var_new(arena, roots.at[i]->name, TW_INDEX));
    tw_append(arena, &coordinates,
              tw_add(arena, reader->starts.at[i], tw_var(arena, offsets.at[i])));
    tw_facts_enter_loop(lowering->facts, offsets.at[i], tw_int(arena, 0), NULL);
  }
  index = tw_expr_substitute(arena, index, roots, coordinates);
  for (int i = 0; index && i < roots.count; i++)
    if (tw_expr_uses_var(index, offsets.at[i]))
      index = tw_bound_over(lowering->facts, index, offsets.at[i], find_range(&view, roots.at[i]),
                            upper);
  return index ? tw_bound_inside(lowering, index, tw_stage_node_get_body(reader), place, upper)
               : NULL;
}

/* The loops that leave gaps in the box: a stride, or a piece of a fused loop. */
static TwLoopSet find_gaps(const View *view) {
  TwLoopSet gaps = 0;
  bool may_be_empty = false;
  for (int i = 0; i < view->axes->cuts.count; i++)
    may_be_empty |= view->axes->cuts.at[i].relation->kind == TW_RELATION_PARTS &&
                    !tw_expr_is_int(view->axes->cuts.at[i].stride, NULL);
  for (int i = 0; i < view->axes->cuts.count; i++) {
    const TwCut *cut = &view->axes->cuts.at[i];
    const TwRelation *relation = cut->relation;
    bool has_gaps = relation->kind == TW_RELATION_FUSE
                        ? moves(view, relation->whole) && stays(view, relation->whole)
                        : moves(view, relation->outer) &&
                              (stays(view, relation->inner) ||
                               (cut->last_start && may_be_empty && stays(view, relation->outer)));
    if (has_gaps && !relation->is_reduction)
      gaps |= tw_plan_stage_find_heirs(view->axes->stage, relation->whole);
  }
  return gaps;
}

/* Undoes the splits and fuses for an element: it is written here if that gives the loops outside
 * their present values. */
typedef struct {
  const View *view;
  TwVars vars;
  TwExprs values;
  TwExprs tests;
} Inverse;

static void derive(Inverse *inverse, const TwVar *var, const TwExpr *value) {
  TwArena *arena = inverse->view->arena;
  if (!moves(inverse->view, var)) {
    const TwExpr *actual = tw_axis_tree_find(inverse->view->axes, var)->value;
    tw_append(arena, &inverse->tests, tw_binary(arena, TW_OP_EQ, value, actual));
  } else if (stays(inverse->view, var)) {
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

static const TwExpr *get_coordinate(TwArena *arena, const TwStageNode *node, int host_dimension) {
  return tw_var(
      arena,
      node->stage->roots.at[tw_stage_node_match_dimension(node, node->host, host_dimension)]);
}

static TwIntervals match_box(TwArena *arena, const TwStageNode *node, TwIntervals host_box) {
  TwIntervals box = tw_list_copy(arena, host_box);
  for (int i = 0; i < box.count; i++)
    box.at[tw_stage_node_match_dimension(node, node->host, i)] = host_box.at[i];
  return box;
}

/* How far the last tile moves back can depend on the loop of an enclosing tile. */
static bool shift_varies_inside(const View *view, const TwCut *cut) {
  return stays(view, cut->relation->whole) && tw_expr_uses_any(cut->last_start, view->inside_vars);
}

static bool pick_written(TwLowering *lowering, TwStageNode *node, const View *view,
                         TwLoopSet gaps) {
  TwArena *arena = lowering->arena;
  const TwStageNode *host = node->host;
  Inverse inverse = {.view = view};
  for (int i = 0; i < host->stage->spatial_count; i++)
    if (tw_plan_stage_find_heirs(host->stage, host->stage->roots.at[i]) & gaps)
      derive(&inverse, host->stage->roots.at[i],
             tw_sub(arena, get_coordinate(arena, node, i), host->starts.at[i]));
  for (int i = 0; i < host->axes->cuts.count; i++) {
    const TwCut *cut = &host->axes->cuts.at[i];
    const TwRelation *relation = cut->relation;
    const TwExpr *whole = look_up(&inverse, relation->whole);
    const TwExpr *outer = look_up(&inverse, relation->outer);
    const TwExpr *inner = look_up(&inverse, relation->inner);
    if (relation->kind == TW_RELATION_FUSE && outer && inner) {
      derive(&inverse, relation->whole, tw_add(arena, tw_mul(arena, outer, cut->stride), inner));
    } else if (cut->last_start && (whole || shift_varies_inside(view, cut))) {
      return tw_refuse(lowering,
                       _("%s.%s has tail=shift, and the elements that are written inside %s do not "
                         "form a box, so %s cannot tell which they are; use tail=guard, or keep "
                         "each outer loop outside its inner one"),
                       host->stage->name, relation->whole->name,
                       tw_site_describe(lowering, node->place), node->stage->name);
    } else if (whole) {
      derive(&inverse, relation->outer, tw_binary(arena, TW_OP_DIV, whole, cut->stride));
      derive(&inverse, relation->inner, tw_binary(arena, TW_OP_MOD, whole, cut->stride));
    }
  }
  node->conditions = inverse.tests;
  return true;
}

/* An epilogue has gaps where its host has; so have its own write-backs and epilogues. */
static void inherit_gaps(TwArena *arena, TwStageNode *node) {
  const TwStageNode *host = node->host;
  TwExprs roots = {0};
  for (int i = 0; i < node->stage->roots.count; i++)
    tw_append(arena, &roots, get_coordinate(arena, node, i));
  for (int i = 0; host->stage->is_epilogue && i < host->conditions.count; i++)
    tw_append(arena, &node->conditions,
              tw_expr_substitute(arena, host->conditions.at[i], host->stage->roots, roots));
}

static void add_entry_tests(TwLowering *lowering, TwStageNode *node) {
  TwArena *arena = lowering->arena;
  const TwExpr *last = tw_stage_node_is_last(lowering, node->host, node->host_level);
  node->entry_tests = tw_stage_node_list_untested(node->host, node->host_level);
  if (node->stage->is_epilogue && last)
    tw_append(arena, &node->entry_tests, last);
  if (!node->stage->is_epilogue && !tw_stage_node_is_needed_beyond(node->host, node))
    tw_append(arena, &node->entry_tests, last ? tw_negate(arena, last) : tw_bool(arena, false));
}

bool tw_follow_host(TwLowering *lowering, TwStageNode *node) {
  TwArena *arena = lowering->arena;
  View view = view_from(arena, node->host, node->host_level, false);
  if (!pick_written(lowering, node, &view, find_gaps(&view)))
    return false;
  inherit_gaps(arena, node);
  tw_enter_site(lowering, node->place);
  TwIntervals box = tw_find_written_box(lowering, node->host, node->host_level, false);
  for (int i = 0; i < box.count; i++) {
    const TwExpr *extent =
        node->stage->tensor->shape.at[tw_stage_node_match_dimension(node, node->host, i)];
    if (!tw_expr_equal(extent, node->host->stage->tensor->shape.at[i]))
      box.at[i].high = tw_min(arena, box.at[i].high, tw_offset(arena, extent, -1));
  }
  box = match_box(arena, node, box);
  for (int i = 0; i < box.count; i++) {
    tw_append(arena, &node->starts, box.at[i].low);
    tw_append(arena, &node->extents, tw_measure_interval(lowering, box.at[i]));
  }
  node->stored_box =
      node->stage->is_epilogue ? match_box(arena, node, node->host->stored_box) : box;
  add_entry_tests(lowering, node);
  return true;
}
