/* Leaves out the elements that no reader's `select` can take. In
 *
 *   top[i] = reduce_max(j, select(j <= i, S[i, j], -inf))
 *
 * the guard of the load, restated for the element, says that S[a, b] is wanted only if b <= a. An
 * axis of the reader that no index gives is taken out of the guard by weakening it. An element is
 * wanted if any load may take it.
 *
 * The test becomes an end or a guard of the stage's loops. But vectors, unrolled loops, calls and
 * the tiles of write caches run whole if they hold any wanted element: with vectors of 8 along b,
 * the test is 8 * bo <= a. The stage then takes at most b - 7 <= a, which in turn guards its own
 * loads. */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/needs.h"

enum { MOST_ALTERNATIVES = 4 };

/* The guards of one load, in terms of the node's roots. */
static TwExprs restate_guards(TwLowering *lowering, const TwStageNode *node,
                              const TwPlanStage *reader, TwGuardedRead read) {
  TwArena *arena = lowering->arena;
  TwFacts *facts = lowering->facts;
  TwExprs guards = tw_list_copy(arena, read.guards);
  TwExprs indices = tw_list_copy(arena, read.load->args);
  for (int i = 0; i < indices.count; i++) {
    for (int j = 0; tw_is_about_indices(indices.at[i]) && j < reader->roots.count; j++) {
      const TwVar *root = reader->roots.at[j];
      int64_t factor = 0;
      const TwExpr *rest = NULL;
      if (!tw_linear_isolate(arena, indices.at[i], root, &factor, &rest) || factor == 0)
        continue;
      const TwExpr *multiple = tw_sub(arena, tw_var(arena, node->stage->roots.at[i]), rest);
      const TwExpr *value =
          tw_floor_div(arena, tw_scale(arena, multiple, factor < 0 ? -1 : 1), ABS(factor));
      for (int k = 0; k < guards.count; k++)
        guards.at[k] = tw_expr_replace(arena, guards.at[k], root, value);
      for (int k = i + 1; k < indices.count; k++)
        indices.at[k] = tw_expr_replace(arena, indices.at[k], root, value);
      break;
    }
  }
  TwExprs kept = {0};
  for (int i = 0; i < guards.count; i++) {
    const TwExpr *guard = guards.at[i];
    for (int j = 0; guard && j < reader->roots.count; j++)
      guard = tw_weaken_over(facts, guard, reader->roots.at[j],
                             tw_interval_below(arena, tw_get_axis_extent(reader, j)));
    guard = tw_simplify(facts, guard);
    if (guard && !tw_expr_equals_int(guard, 1))
      tw_append(arena, &kept, guard);
  }
  return kept;
}

static bool implies(TwFacts *facts, TwExprs given, const TwExpr *condition) {
  if (tw_exprs_find(given, condition) >= 0)
    return true;
  int depth = tw_facts_depth(facts);
  for (int i = 0; i < given.count; i++)
    tw_facts_assume(facts, given.at[i]);
  bool holds = tw_facts_prove(facts, condition);
  tw_facts_drop_to(facts, depth);
  return holds;
}

typedef TW_LIST(TwExprs) Alternatives;

/* The conditions that all alternatives imply, and then a choice between them, if that says more. */
static TwExprs unite(TwFacts *facts, Alternatives alternatives) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs common = {0};
  for (int i = 0; i < alternatives.count; i++) {
    for (int j = 0; j < alternatives.at[i].count; j++) {
      const TwExpr *condition = alternatives.at[i].at[j];
      bool is_common = !implies(facts, common, condition);
      for (int k = 0; is_common && k < alternatives.count; k++)
        is_common = implies(facts, alternatives.at[k], condition);
      if (is_common)
        tw_append(arena, &common, condition);
    }
  }
  if (alternatives.count == 1 || alternatives.count > MOST_ALTERNATIVES)
    return common;
  TwExprs choices = {0};
  for (int i = 0; i < alternatives.count; i++)
    tw_append(arena, &choices, tw_and_all(arena, alternatives.at[i]));
  const TwExpr *any = tw_join_operands(arena, choices, TW_OP_OR);
  if (!implies(facts, common, any))
    tw_append(arena, &common, any);
  return common;
}

static bool may_leave_out(const TwLowering *lowering, const TwStageNode *node) {
  return lowering->tightness >= (node->place->parent ? TW_TIGHT_IN_LOOPS : TW_TIGHT_EVERYWHERE) &&
         !node->host && node->epilogues.count == 0 && node->sites[0]->members.count == 1 &&
         node->stage->kind != TW_STAGE_PACK && !tw_stage_node_is_output(node) &&
         node->recurrence.count == 0 && node->stage->scattered_count == 0 &&
         !tw_stage_node_asks_to_pad(node);
}

TwExprs tw_find_wanted(TwLowering *lowering, const TwStageNode *node) {
  TwArena *arena = lowering->arena;
  Alternatives alternatives = {0};
  for (int i = 0; may_leave_out(lowering, node) && i < node->readers.count; i++) {
    const TwStageNode *reader = node->readers.at[i].reader;
    const TwPlanStage *stage = reader->stage;
    if (stage->kind == TW_STAGE_PACK)
      return (TwExprs){0};
    const TwExpr *value =
        reader->value
            ? reader->value
            : tw_expr_substitute(arena, reader->element_value, reader->element_vars,
                                 tw_plan_stage_list_roots(arena, stage, stage->spatial_count));
    TwGuardedReads reads =
        tw_list_guarded_reads(lowering, reader, value, node->readers.at[i].tensor);
    for (int j = 0; j < reads.count; j++) {
      if (reads.at[j].guards.count == 0)
        return (TwExprs){0};
      tw_enter_axes(lowering, node->stage, node->stage->spatial_count);
      tw_append(arena, &alternatives, restate_guards(lowering, node, stage, reads.at[j]));
      if (alternatives.at[alternatives.count - 1].count == 0)
        return (TwExprs){0};
    }
  }
  return alternatives.count > 0 ? unite(lowering->facts, alternatives) : (TwExprs){0};
}

/* The loops of a node, as its wanted conditions see them. */
typedef struct {
  TwFacts *facts;
  const TwStageNode *node;
  TwIntervals ranges; /* those of full tiles */
  TwLoopSet rigid;    /* they run whole or not at all */
} WantedLoops;

static TwLoopSet find_rigid_loops(const TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  TwLoopSet rigid = 0;
  for (int i = 0; i < stage->loops.count; i++) {
    TwLoopMark mark = node->sites[i]->mark;
    if (mark == TW_LOOP_VECTOR || stage->loops.at[i].var == stage->tensorization.loop)
      rigid |= tw_loops_inside(i - 1);
    else if (tw_loop_marks[mark].is_expanded)
      rigid |= (TwLoopSet)1 << i;
  }
  return node->write_backs.count > 0 ? rigid | tw_loops_inside(node->write_backs.at[0]->host_level)
                                     : rigid;
}

int64_t tw_find_granule(const TwStageNode *node, int root) {
  const TwPlanStage *stage = node->stage;
  TwLoopSet own = tw_plan_stage_find_heirs(stage, stage->roots.at[root]);
  TwLoopSet rigid = own & find_rigid_loops(node);
  int64_t granule = rigid != 0;
  for (int i = 0; rigid && i < stage->relations.count; i++) {
    const TwRelation *relation = &stage->relations.at[i];
    if (relation->kind == TW_RELATION_SPLIT &&
        !(tw_plan_stage_find_heirs(stage, relation->inner) & ~rigid))
      granule = MAX(granule, relation->factor);
  }
  return granule;
}

static TwInterval find_full_range(TwArena *arena, const TwStageNode *node, const TwAxisTree *axes,
                                  int level) {
  const TwExpr *extent =
      tw_axis_part_get_extent(arena, tw_axis_tree_find(axes, node->sites[level]->var),
                              tw_stage_node_list_loops(arena, node, -1));
  TwExprs rivals = tw_operands(arena, extent, TW_OP_MIN);
  for (int i = 0; i < rivals.count; i++)
    if (tw_expr_is_int(rivals.at[i], NULL))
      extent = rivals.at[i];
  return (TwInterval){tw_int(arena, 0), extent ? tw_offset(arena, extent, -1) : NULL};
}

static const TwExpr *weaken_over_loops(const WantedLoops *loops, const TwExpr *test,
                                       TwLoopSet set) {
  for (int i = loops->ranges.count - 1; test && i >= 0; i--)
    if (set >> i & 1)
      test = tw_weaken_over(loops->facts, test, loops->node->sites[i]->var, loops->ranges.at[i]);
  return test;
}

/* The test, and what it says of whole tiles, so that their loops end early too. */
static void add_tests(const WantedLoops *loops, const TwExpr *test, TwExprs *tests) {
  TwArena *arena = tw_facts_get_arena(loops->facts);
  for (int i = loops->ranges.count - 1; test; i--) {
    while (i >= 0 && !tw_expr_uses_var(test, loops->node->sites[i]->var))
      i--;
    TwExprs parts = tw_split_condition(arena, test, i < 0 ? NULL : loops->node->sites[i]->var);
    for (int j = 0; j < parts.count; j++)
      tw_append(arena, tests, parts.at[j]);
    if (i < 0 || !loops->ranges.at[i].high || !tw_expr_is_int(loops->ranges.at[i].high, NULL))
      return;
    test = weaken_over_loops(loops, test, (TwLoopSet)1 << i);
  }
}

/* The condition, with room for as far as the rigid loops move each root. NULL if that has no end.
 */
static const TwExpr *add_margin(const WantedLoops *loops, const TwExpr *condition,
                                TwExprs coordinates) {
  TwArena *arena = tw_facts_get_arena(loops->facts);
  TwVars roots = loops->node->stage->roots;
  for (int i = 0; condition && i < roots.count; i++) {
    const TwExpr *ends[] = {coordinates.at[i], coordinates.at[i]};
    for (int j = loops->ranges.count - 1; j >= 0; j--)
      for (int upper = 0; upper < 2 && loops->rigid >> j & 1; upper++)
        ends[upper] = tw_bound_over(loops->facts, ends[upper], loops->node->sites[j]->var,
                                    loops->ranges.at[j], upper);
    int64_t reach = 0;
    if (!tw_expr_uses_var(condition, roots.at[i]) || (ends[0] && ends[0] == ends[1]))
      continue;
    if (!ends[0] || !ends[1] ||
        !tw_facts_upper_bound(loops->facts, tw_sub(arena, ends[1], ends[0]), &reach))
      return NULL;
    const TwVar *shift = tw_var_new(arena, "shift", TW_INDEX);
    const TwExpr *moved = tw_add(arena, tw_var(arena, roots.at[i]), tw_var(arena, shift));
    condition = tw_weaken_over(loops->facts, tw_expr_replace(arena, condition, roots.at[i], moved),
                               shift, (TwInterval){tw_int(arena, -reach), tw_int(arena, reach)});
  }
  return condition;
}

TwExprs tw_test_wanted(TwLowering *lowering, const TwStageNode *node, TwNodeLoops *result) {
  TwArena *arena = lowering->arena;
  TwFacts *facts = lowering->facts;
  TwExprs wanted = tw_get_region(lowering, node)->wanted;
  TwExprs tests = {0};
  if (wanted.count == 0)
    return tests;
  int depth = tw_facts_depth(facts);
  WantedLoops loops = {facts, node, .rigid = find_rigid_loops(node)};
  for (int i = 0; i < node->stage->loops.count; i++) {
    TwInterval range = find_full_range(arena, node, result->axes, i);
    tw_append(arena, &loops.ranges, range);
    tw_facts_enter_loop(facts, node->sites[i]->var, range.low,
                        range.high ? tw_offset(arena, range.high, 1) : NULL);
  }
  TwVars roots = node->stage->roots;
  for (int i = 0; i < wanted.count; i++) {
    const TwExpr *test = weaken_over_loops(
        &loops, tw_expr_substitute(arena, wanted.at[i], roots, result->coordinates), loops.rigid);
    if (!test)
      continue;
    add_tests(&loops, test, &tests);
    const TwExpr *taken = add_margin(&loops, wanted.at[i], result->coordinates);
    if (taken && implies(facts, TW_EXPRS(test),
                         tw_expr_substitute(arena, taken, roots, result->coordinates)))
      tw_append(arena, &result->taken, taken);
  }
  tw_facts_drop_to(facts, depth);
  return tests;
}
