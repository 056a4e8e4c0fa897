/* The part of each axis that a stage covers inside one of its loops, while those outside stay
 * fixed.
 *
 * The range of an axis is put together from those of its pieces, by following its splits and fuses.
 * A piece whose loops are all outside is one value, and one whose loops are all inside runs from 0
 * to its extent. With i = 8 * o + t, seen from inside o, o is [o, o] and t is
 * [0, min(8, n - 8 * o) - 1], so i is [8 * o, min(8 * o + 7, n - 1)]. The two loops of a
 * skew narrow each other, so their values are bounded over the ranges of the loops themselves.
 */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/phases.h"

enum {
  LONGEST_BOUND = 600, /* in nodes */
  LONGEST_WHOLE_TILE = 256,
};

/* A stage, as seen from one of its loops. */
typedef struct {
  TwArena *arena;
  const TwAxisTree *axes;
  TwLoopSet inside;
  TwVars inside_vars;
  bool with_padding; /* padded tiles count whole */
  TwFacts *facts;
  const TwSiteHeader **headers;
} View;

static View view_from(const TwLowering *lowering, const TwStageNode *node, int level,
                      bool with_padding) {
  TwArena *arena = lowering->arena;
  return (View){arena,
                tw_get_loops(lowering, node)->axes,
                tw_loops_inside(level),
                tw_stage_node_list_loops(arena, node, level),
                with_padding,
                lowering->facts,
                tw_get_loops(lowering, node)->headers};
}

/* Whether some of the loops over `var` are inside. */
static bool moves(const View *view, const TwVar *var) {
  return tw_plan_stage_find_heirs(view->axes->stage, var) & view->inside;
}

/* Whether some are outside. */
static bool stays(const View *view, const TwVar *var) {
  return tw_plan_stage_find_heirs(view->axes->stage, var) & ~view->inside;
}

/* The split or fuse that did away with `var`. */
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

static bool is_in_skew(const TwAxisTree *axes, const TwVar *var) {
  for (int i = 0; i < axes->cuts.count; i++) {
    const TwRelation *relation = axes->cuts.at[i].relation;
    if (relation->kind == TW_RELATION_SKEW && (relation->whole == var || relation->outer == var))
      return true;
  }
  return false;
}

/* A tile is taken whole, since its edges would be repeated in every index of what is placed there.
 */
static TwInterval find_plain_range(TwArena *arena, const TwFor *loop) {
  TwExprs begins =
      tw_operands(arena, tw_binary(arena, TW_OP_MAX, loop->begin, tw_int(arena, 0)), TW_OP_MAX);
  TwExprs ends = tw_operands(arena, loop->end, TW_OP_MIN);
  for (int i = 0; i < begins.count * ends.count; i++) {
    const TwExpr *begin = begins.at[i / ends.count], *end = ends.at[i % ends.count];
    int64_t length = 0;
    if (tw_linear_difference(arena, end, begin, &length) && length <= LONGEST_WHOLE_TILE)
      return (TwInterval){begin, tw_offset(arena, end, -1)};
  }
  return (TwInterval){loop->begin, tw_offset(arena, loop->end, -1)};
}

/* `end`, or a tighter bound of `value` over the loops inside. */
static const TwExpr *tighten(const View *view, const TwExpr *end, const TwExpr *value, bool upper) {
  TwArena *arena = view->arena;
  for (int i = view->axes->stage->loops.count - 1; value && i >= 0 && view->inside >> i & 1; i--) {
    const TwFor *loop = &view->headers[i]->loop;
    value = tw_bound_over(view->facts, value, loop->var, find_plain_range(arena, loop), upper);
    if (value && tw_expr_count_nodes(value, LONGEST_BOUND) > LONGEST_BOUND)
      return end;
  }
  return value ? (upper ? tw_min : tw_max)(arena, value, end) : end;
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
  if (is_in_skew(view->axes, var) && tw_plan_stage_find_slanted(view->axes->stage) & ~view->inside)
    return (TwInterval){tighten(view, range.low, part->value, false),
                        tighten(view, range.high, part->value, true)};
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
  View view = view_from(lowering, node, level, with_padding);
  TwIntervals box = {0};
  for (int i = 0; i < node->stage->spatial_count; i++) {
    TwInterval range = find_range(&view, node->stage->roots.at[i]);
    const TwNodeRegion *region = tw_get_region(lowering, node);
    if (tw_plan_stage_is_reversed(node->stage, i))
      range = (TwInterval){range.high, range.low};
    range = (TwInterval){tw_offset_to_coordinate(view.arena, node->stage, region, i, range.low),
                         tw_offset_to_coordinate(view.arena, node->stage, region, i, range.high)};
    tw_append(lowering->arena, &box,
              (TwInterval){tw_simplify(lowering->facts, range.low),
                           tw_simplify(lowering->facts, range.high)});
  }
  return box;
}

TwInterval tw_find_written_range(TwLowering *lowering, const TwStageNode *node, int level,
                                 const TwVar *var) {
  View view = view_from(lowering, node, level, false);
  TwInterval range = find_range(&view, var);
  return (TwInterval){tw_simplify(lowering->facts, range.low),
                      tw_simplify(lowering->facts, range.high)};
}

TwIntervals tw_find_axis_ranges(TwLowering *lowering, const TwStageNode *reader,
                                const TwSite *place) {
  bool is_own = place->depth > reader->place->depth;
  View view = view_from(lowering, reader, is_own ? place->level : -1, true);
  TwIntervals ranges = {0};
  for (int i = 0; i < reader->stage->roots.count; i++)
    tw_append(lowering->arena, &ranges, find_range(&view, reader->stage->roots.at[i]));
  return ranges;
}
