/* In a cascade, each window slides in a loop of a stage that slides itself:
 *
 *   for y in 0 .. H:
 *     for y2 in select(y > 0, y + 2, 0) .. y + 3:          rows of S2
 *       for y1 in select(y2 > 0, y2 + 2, 0) .. y2 + 3:     rows of S1
 *
 * If these loops counted from 0, the first row of each would depend on all loops outside it. They
 * count in coordinates instead. Each run of y2 then resumes where the last one stopped, so that y
 * and y2 together are one loop of y2 from 0 to H + 2. The window of S1 slides in that merged loop,
 * as if there were no cascade around it, and neither its bounds nor the work of finding them grow
 * with the depth. sliding.c finds which loops a stage's loop resumes across.
 *
 * If the rows are split, the outer loop counts the tiles of all that the visits sweep, and it is
 * that loop which resumes. A visit runs to the end of the tile that holds its last row. */
#include "core/lowering/resuming.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/ranges.h"

/* Whether a stage that is computed at `site` is stored outside `outer`. */
static bool holds_window(const TwSite *site, const TwSite *outer) {
  for (int i = 0; i < site->producers.count; i++) {
    TwStageNodes members = site->producers.at[i]->members;
    for (int j = 0; j < members.count; j++)
      if (members.at[j]->store->depth < outer->depth)
        return true;
  }
  return false;
}

static bool has_reversed_axis(const TwPlanStage *stage) {
  for (int i = 0; i < stage->spatial_count; i++)
    if (tw_plan_stage_is_reversed(stage, i))
      return true;
  return false;
}

/* Initialisations, followers, packs and intrinsics all take loops to count from 0. */
bool tw_wants_resumption(const TwLowering *lowering, const TwStageNode *node, const TwVar *loop) {
  const TwPlanStage *stage = node->stage;
  int level = tw_plan_stage_find_level(stage, loop);
  const TwVar *call = stage->tensorization.loop;
  if (level < 0 || level > tw_plan_stage_find_reduction(stage) ||
      (call && tw_plan_stage_find_level(stage, call) <= level) ||
      node->sites[0]->members.count > 1 || node->sites[level]->mark != TW_LOOP_SERIAL ||
      node->epilogues.count > 0 || tw_stage_node_is_slanted(node) || node->recurrence.count > 0 ||
      has_reversed_axis(stage) ||
      (node->write_backs.count > 0 && node->write_backs.at[0]->host_level < level))
    return false;
  bool is_in_cascade = tw_find_resumption(lowering, node->place);
  for (int i = 0; i < stage->loops.count; i++) {
    const TwSite *site = node->sites[i];
    is_in_cascade |= i >= level && holds_window(site, node->sites[level]);
  }
  for (int i = 0; i < node->reads.count; i++) {
    const TwStageNode *source = node->reads.at[i].source;
    if (source && source->stage->kind == TW_STAGE_PACK &&
        source->place->depth < node->sites[level]->depth)
      return false;
  }
  return is_in_cascade;
}

/* A source between the two places would be made for all tiles, at each visit. */
static bool are_sources_apart(const TwStageNode *node, const TwSite *tiles) {
  for (int i = 0; i < node->reads.count; i++) {
    const TwStageNode *source = node->reads.at[i].source;
    const TwSite *place = source ? tw_stage_node_get_leader(source)->place : NULL;
    if (place && place->depth > node->store->depth && place->depth < tiles->depth)
      return false;
  }
  return true;
}

const TwRelation *tw_find_resumable_split(const TwLowering *lowering, const TwStageNode *node,
                                          int dimension) {
  const TwPlanStage *stage = node->stage;
  for (int i = 0; i < stage->relations.count && !tw_stage_node_is_output(node); i++) {
    const TwRelation *split = &stage->relations.at[i];
    if (split->whole != stage->roots.at[dimension])
      continue;
    int level = tw_plan_stage_find_level(stage, split->outer);
    if (split->kind != TW_RELATION_SPLIT || split->tail == TW_TAIL_PAD ||
        !tw_wants_resumption(lowering, node, split->outer) ||
        tw_plan_stage_find_heirs(stage, split->inner) & ~tw_loops_inside(level) ||
        !are_sources_apart(node, node->sites[level]))
      return NULL;
    return split;
  }
  return NULL;
}

/* 4 * min(8, a) + 1 becomes min(33, 4 * a + 1), where a rival can be seen to lose. */
static const TwExpr *lift_minima(TwArena *arena, const TwExpr *expr) {
  TwLinear sum = tw_linear_from_expr(arena, expr);
  for (int i = 0; i < sum.terms.count; i++) {
    TwTerm term = sum.terms.at[i];
    if (term.atom->op != TW_OP_MIN || term.factor < 0)
      continue;
    const TwExpr *cases[2];
    for (int j = 0; j < 2; j++)
      cases[j] = lift_minima(
          arena, tw_linear_to_expr(arena, tw_linear_replace(arena, sum, i, term.atom->args.at[j])));
    return tw_min(arena, cases[0], cases[1]);
  }
  return expr;
}

const TwExpr *tw_state_end_plainly(TwFacts *facts, const TwExpr *last, const TwExpr *extent) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *edge = tw_offset(arena, extent, -1);
  return tw_facts_prove_le(facts, edge, last) ? edge : tw_simplify(facts, lift_minima(arena, last));
}

TwInterval tw_find_tiles(TwFacts *facts, TwInterval rows, const TwExpr *origin, int64_t factor) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwInterval tiles = {.low = tw_floor_div(arena, tw_sub(arena, rows.low, origin), factor)};
  TwExprs highs = tw_operands(arena, rows.high, TW_OP_MIN);
  for (int i = 0; i < highs.count; i++) {
    const TwExpr *high = tw_floor_div(arena, tw_sub(arena, highs.at[i], origin), factor);
    tiles.high = i ? tw_min(arena, tiles.high, high) : high;
  }
  return (TwInterval){tw_simplify(facts, tiles.low), tw_simplify(facts, tiles.high)};
}

const TwResumption *tw_find_resumption(const TwLowering *lowering, const TwSite *site) {
  const TwNodeRegion *region = tw_get_region(lowering, site->members.at[0]);
  for (int i = 0; i < region->resumptions.count; i++)
    if (region->resumptions.at[i].var == site->var)
      return &region->resumptions.at[i];
  return NULL;
}

/* A select in `value` goes outside, where it decides the tests of `var` and is not repeated. */
static const TwExpr *replace_by_cases(TwArena *arena, const TwExpr *expr, const TwVar *var,
                                      const TwExpr *value) {
  if (value->op != TW_OP_SELECT || !tw_expr_uses_var(expr, var))
    return tw_expr_replace(arena, expr, var, value);
  const TwExpr *const *args = value->args.at;
  return tw_select(arena, args[0], replace_by_cases(arena, expr, var, args[1]),
                   replace_by_cases(arena, expr, var, args[2]));
}

static TwMergedLoop take_alone(const TwLowering *lowering, const TwSite *site) {
  const TwSiteHeader *header = tw_get_header(lowering, site);
  return (TwMergedLoop){site, header->loop,
                        .tests = tw_and(lowering->arena, header->gate, header->guards)};
}

const TwSite *tw_merged_loop_get_outside(TwMergedLoop merged) {
  const TwSite *outermost = merged.site;
  for (int i = 0; i < merged.absorbed.count; i++)
    if (merged.absorbed.at[i]->depth < outermost->depth)
      outermost = merged.absorbed.at[i];
  return outermost->parent;
}

static bool has_site(TwSites sites, const TwSite *site) {
  for (int i = 0; i < sites.count; i++)
    if (sites.at[i] == site)
      return true;
  return false;
}

bool tw_merged_loop_stands_for(TwMergedLoop merged, const TwSite *site) {
  return merged.site == site || has_site(merged.absorbed, site);
}

/* Widens the range of `inner` to all that it runs through in `outer`. */
static void absorb(TwLowering *lowering, TwMergedLoop *inner, const TwMergedLoop *outer) {
  TwArena *arena = lowering->arena;
  TwFacts *facts = lowering->facts;
  const TwFor *around = &outer->loop;
  TwFor *loop = &inner->loop;
  tw_enter_site(lowering, tw_merged_loop_get_outside(*outer));
  loop->begin =
      tw_simplify(facts, replace_by_cases(arena, loop->begin, around->var, around->begin));
  loop->end = tw_simplify(
      facts, tw_expr_replace(arena, loop->end, around->var, tw_offset(arena, around->end, -1)));
  const TwExpr *runs = tw_simplify(facts, tw_binary(arena, TW_OP_LT, around->begin, around->end));
  inner->tests = tw_and(arena, tw_and(arena, outer->tests, runs), inner->tests);
  TwSites own = inner->absorbed;
  inner->absorbed = outer->absorbed;
  tw_append(arena, &inner->absorbed, outer->site);
  for (int i = 0; i < own.count; i++)
    tw_append(arena, &inner->absorbed, own.at[i]);
}

static bool mentions(TwMergedLoop merged, const TwVar *var) {
  return tw_expr_uses_var(merged.loop.begin, var) || tw_expr_uses_var(merged.loop.end, var) ||
         tw_expr_uses_var(merged.tests, var);
}

bool tw_interval_uses_var(TwInterval interval, const TwVar *var) {
  return tw_expr_uses_var(interval.low, var) || tw_expr_uses_var(interval.high, var);
}

/* Whether `inner` alone tells what loop `index` is needed to tell. */
static bool can_absorb(TwMergedLoops loops, int index, TwMergedLoop inner) {
  const TwVar *var = loops.at[index].loop.var;
  for (int i = index + 1; i < loops.count; i++)
    if (tw_loop_marks[loops.at[i].loop.mark].is_concurrent || mentions(loops.at[i], var) ||
        tw_expr_uses_var(inner.loop.begin, loops.at[i].loop.var) ||
        tw_expr_uses_var(inner.loop.end, loops.at[i].loop.var))
      return false;
  return !tw_expr_uses_var(inner.tests, var) && !tw_expr_uses_var(loops.at[index].tests, var);
}

static int find_loop(TwMergedLoops loops, const TwSite *site) {
  int index = loops.count - 1;
  while (index >= 0 && loops.at[index].site != site)
    index--;
  return index;
}

typedef struct {
  bool stays[TW_MAX_LOOP_DEPTH + 2]; /* by depth: a loop that none may stand for */
  bool keeps_order;
  bool has_changed;
} Merging;

static void leave_alone(Merging *merging, const TwSite *site) {
  merging->stays[site->depth] = merging->has_changed = true;
}

/* A stage that is stored further in starts afresh in the loops that its resumption does not cover.
 */
static bool is_covered(const TwResumption *resumption, TwMergedLoop outer, Merging *merging) {
  bool is_whole = true;
  for (int i = 0; i < outer.absorbed.count; i++) {
    if (!has_site(resumption->covered, outer.absorbed.at[i])) {
      leave_alone(merging, outer.absorbed.at[i]);
      is_whole = false;
    }
  }
  return is_whole;
}

bool tw_loop_runs_once(const TwFor *loop) {
  return tw_expr_equals_int(loop->begin, 0) && tw_expr_equals_int(loop->end, 1);
}

/* Whether a loop that follows the last could take the place of loop `index` and keep the order. */
static bool is_next_to(TwMergedLoops loops, int index) {
  while (++index < loops.count && tw_loop_runs_once(&loops.at[index].loop))
    continue;
  return index == loops.count;
}

/* Adds a loop, in the stead of those that it resumes across, from the inside out. */
static void add_merged(TwLowering *lowering, TwMergedLoops *loops, const TwSite *site,
                       Merging *merging) {
  TwMergedLoop merged = take_alone(lowering, site);
  const TwResumption *resumption = tw_find_resumption(lowering, site);
  for (int i = resumption ? resumption->across.count - 1 : -1; i >= 0; i--) {
    int index = find_loop(*loops, resumption->across.at[i]);
    if (index < 0 || merging->stays[loops->at[index].site->depth] ||
        (merging->keeps_order && !is_next_to(*loops, index)) ||
        !can_absorb(*loops, index, merged) || !is_covered(resumption, loops->at[index], merging))
      break;
    absorb(lowering, &merged, &loops->at[index]);
    memmove(&loops->at[index], &loops->at[index + 1], (--loops->count - index) * sizeof merged);
  }
  tw_append(lowering->arena, loops, merged);
}

static TwMergedLoops merge_path(TwLowering *lowering, const TwStageNode *node, Merging *merging) {
  TwSites path = tw_site_list_path(lowering->arena, node->place, node->store);
  TwMergedLoops loops = {0};
  for (int i = 0; i < path.count; i++)
    add_merged(lowering, &loops, path.at[i], merging);
  return loops;
}

/* Whether the box or a loop still depends on `gone`, for which loop `index` stands. It is also
 * missed if that loop has passed another that moves the same dimension, since a step back in the
 * outer of those takes the inner to its end. */
static bool is_missed(TwMergedLoops loops, int index, const TwSite *gone, TwIntervals box) {
  for (int d = 0; d < box.count; d++)
    if (tw_interval_uses_var(box.at[d], gone->var))
      return true;
  for (int i = 0; i < loops.count; i++) {
    if (mentions(loops.at[i], gone->var))
      return true;
    bool is_passed = i < index && loops.at[i].site->depth > gone->depth;
    for (int d = 0; is_passed && d < box.count; d++)
      if (tw_interval_uses_var(box.at[d], loops.at[i].loop.var) &&
          tw_interval_uses_var(box.at[d], loops.at[index].loop.var))
        return true;
  }
  return false;
}

TwMergedLoops tw_merge_loops(TwLowering *lowering, const TwStageNode *node, TwIntervals box) {
  Merging merging = {0};
  TwMergedLoops loops = {0};
  do {
    merging.has_changed = false;
    loops = merge_path(lowering, node, &merging);
    for (int i = 0; i < loops.count; i++) {
      for (int j = 0; j < loops.at[i].absorbed.count; j++) {
        const TwSite *gone = loops.at[i].absorbed.at[j];
        if (is_missed(loops, i, gone, box))
          leave_alone(&merging, gone);
      }
    }
  } while (merging.has_changed);
  return loops;
}

TwMergedLoops tw_order_merged_loops(TwLowering *lowering, const TwStageNode *node,
                                    TwMergedLoops loops) {
  Merging merging = {.keeps_order = true};
  bool is_ordered = true;
  for (int i = 0; i < loops.count; i++) {
    merging.stays[loops.at[i].site->depth] = true;
    is_ordered &= i == 0 || tw_merged_loop_get_outside(loops.at[i]) == loops.at[i - 1].site;
  }
  return is_ordered ? loops : merge_path(lowering, node, &merging);
}

void tw_resume_axes(const TwLowering *lowering, const TwStageNode *node, TwAxisTree *axes,
                    TwExprs coordinates) {
  TwArena *arena = lowering->arena;
  const TwNodeRegion *region = tw_get_region(lowering, node);
  for (int i = 0; i < region->resumptions.count; i++) {
    const TwResumption *resumption = &region->resumptions.at[i];
    if (resumption->counts_tiles)
      continue;
    coordinates.at[resumption->dimension] = tw_var(arena, resumption->var);
    tw_axis_tree_replace(
        axes, resumption->var,
        tw_sub(arena, tw_var(arena, resumption->var), region->starts.at[resumption->dimension]));
  }
}

const TwExpr *tw_fit_resumed_loop(TwLowering *lowering, const TwStageNode *node,
                                  const TwAxisTree *axes, TwFor *loop, TwExprs conditions) {
  const TwResumption *resumption =
      tw_find_resumption(lowering, node->sites[tw_plan_stage_find_level(node->stage, loop->var)]);
  loop->begin = resumption->first;
  loop->end = tw_linear_normalize(lowering->arena, tw_offset(lowering->arena, resumption->last, 1));
  /* The first are the limits of the axis, which that end states. */
  int stated = tw_axis_tree_find(axes, resumption->var)->limits.count;
  return tw_join_conditions_inside(
      lowering->facts, loop,
      (TwExprs){.at = conditions.at + stated, .count = conditions.count - stated});
}
