/* The part of each axis that a stage covers inside one of its loops, while those outside stay
 * fixed.
 *
 * The range of an axis is put together from those of its pieces, by following its splits and fuses.
 * A piece whose loops are all outside is one value, and one whose loops are all inside runs from 0
 * to its extent. With i = 8 * o + t, seen from inside o, o is [o, o] and t is
 * [0, min(8, n - 8 * o) - 1], so i is [8 * o, min(8 * o + 7, n - 1)]. */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/phases.h"

/* A stage, as seen from one of its loops. */
typedef struct {
  TwArena *arena;
  const TwAxisTree *axes;
  TwLoopSet inside;
  TwVars inside_vars;
  bool with_padding; /* padded tiles count whole */
} View;

static View view_from(const TwLowering *lowering, const TwStageNode *node, int level,
                      bool with_padding) {
  TwArena *arena = lowering->arena;
  return (View){arena, tw_get_loops(lowering, node)->axes, tw_loops_inside(level),
                tw_stage_node_list_loops(arena, node, level), with_padding};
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
