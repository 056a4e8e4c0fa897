/* The loops of a stage, given its region. axes.h turns the splits and fuses into a formula for each
 * coordinate, and into constraints. For `split z.i 8 -> o t` over n elements, i is 8 * o + t, under
 * 8 * o < n, t < 8 and t < n - 8 * o. Then the sites are taken from the outside in. Each constraint
 * goes to the innermost loop that it mentions, and becomes its end if it can (ranges.h), or else a
 * guard inside it. One that mentions no loop is a gate: a test before the loops start. In a skewed
 * stage lower bounds become begins too, and outer loops get constraints from inner (projection.c).
 *
 * Two things make a test wait for a later gate.
 * - A loop that stages share runs as far as any of them needs. Each stage's own end is `untested`
 *   until the first site that the stage has alone.
 * - A follower under a reduction loop must run even if the reduction is empty, to write the
 *   identity. So the reduction loops around it run at least once, as in `for k < max(K, 1)`, and
 *   `k < K` is tested inside the followers' place, where it guards only the update. A call that
 *   starts a reduction needs the same (first-call.h). */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/lowering/bounded-loops.h"
#include "core/lowering/first-call.h"
#include "core/lowering/needs.h"
#include "core/lowering/phases.h"
#include "core/lowering/ranges.h"
#include "core/lowering/resuming.h"

enum { LONGEST_INHERITED_UNROLL = 64 };

/* The stages that start at one site, and their results. */
typedef struct {
  TwLowering *lowering;
  TwStageNodes nodes;
  TwNodeLoops *results;
} Siblings;

/* How many times the loops around a site repeat its code. */
typedef struct {
  int64_t copies; /* by unrolling; it stops just past the limit */
  int peels;      /* each doubles it */
} Repeats;

static TwNodeLoops *get_result(const Siblings *siblings, const TwStageNode *node) {
  int i = 0;
  while (siblings->nodes.at[i] != node)
    i++;
  return &siblings->results[i];
}

static Repeats add_repeats(Repeats outside, const TwFor *loop) {
  int64_t copies = loop->mark == TW_LOOP_UNROLLED ? loop->bound : 1;
  copies = outside.copies * MIN(copies, TW_MAX_UNROLLED_COPIES + 1);
  return (Repeats){MIN(copies, TW_MAX_UNROLLED_COPIES + 1), outside.peels + loop->peels.count};
}

static bool uses_reduction_loop(const TwStageNode *node, const TwExpr *expr) {
  for (int i = 0; i < node->stage->loops.count; i++)
    if (node->stage->loops.at[i].is_reduction && tw_expr_uses_var(expr, node->sites[i]->var))
      return true;
  return false;
}

static void list_constraints(TwLowering *lowering, const TwStageNode *node, TwNodeLoops *loops) {
  TwArena *arena = lowering->arena;
  const TwNodeRegion *region = tw_get_region(lowering, node);
  TwExprs tests = tw_axis_tree_list_conditions(loops->axes);
  TwExprs terms = tw_list_term_tests(lowering, node, loops->coordinates, tests, &loops->data_tests);
  TwExprs wanted = tw_test_wanted(lowering, node, loops);
  for (int i = 0; i < wanted.count; i++)
    tw_append(arena, &tests, wanted.at[i]);
  int own_count = tests.count;
  for (int i = 0; i < terms.count; i++)
    tw_append(arena, &tests, terms.at[i]);
  for (int i = node->conditions.count; i < region->conditions.count; i++)
    tw_append(arena, &tests,
              tw_expr_substitute(arena, region->conditions.at[i], node->stage->roots,
                                 loops->coordinates));
  /* Where an output in place keeps its value, what it would read is not needed either. Inside
   * a loop its conditions are those of a cone, which mean nothing to a producer further out. */
  bool skips_unchanged = node->stage->tensor->home && node->stage->definition && !node->host &&
                         !tw_stage_node_is_reduction(node) && !node->place->parent;
  for (int i = 0; skips_unchanged && i < region->conditions.count; i++)
    tw_append(arena, &loops->taken, region->conditions.at[i]);
  loops->untested[0] = region->entry_tests;
  for (int i = 0; i < tests.count; i++) {
    TwConstraint constraint = {tests.at[i], tw_stage_node_find_innermost(node, tests.at[i]),
                               .picks_points = uses_reduction_loop(node, tests.at[i])};
    if (i >= own_count && tw_stage_node_is_reduction(node) &&
        ((!node->host && !node->stage->recurrence) || i < own_count + terms.count)) {
      constraint.picks_points = true;
      constraint.level = MAX(constraint.level, tw_plan_stage_find_reduction(node->stage));
    }
    if (constraint.level < 0)
      tw_append(arena, &loops->untested[0], constraint.test);
    tw_append(arena, &loops->constraints, constraint);
  }
}

/* All of a node's result that does not depend on the ends of its loops. */
static bool start_node(TwLowering *lowering, const TwStageNode *node, TwNodeLoops *loops) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  const TwNodeRegion *region = tw_get_region(lowering, node);
  const bool *may_pad = tw_choose_padding(lowering, node);
  TwAxisRequest request = {stage, region->extents.at, may_pad, .last_step = G_MAXINT};
  TwAxisTree *axes = tw_axis_tree_new(lowering->facts, &request, lowering->error);
  if (!axes)
    return false;
  for (int i = 0; i < stage->loops.count; i++)
    if (node->sites[i]->var != stage->loops.at[i].var)
      tw_axis_tree_replace(axes, stage->loops.at[i].var, tw_var(arena, node->sites[i]->var));
  *loops = (TwNodeLoops){
      may_pad, axes, .headers = tw_new_array(arena, const TwSiteHeader *, stage->loops.count + 1),
      .untested = tw_new_array(arena, TwExprs, stage->loops.count + 1),
      .ends = tw_new_array(arena, const TwExpr *, stage->loops.count)};
  for (int i = 0; i < stage->roots.count; i++)
    tw_append(arena, &loops->coordinates,
              tw_offset_to_coordinate(arena, stage, region, i,
                                      tw_axis_tree_find(axes, stage->roots.at[i])->value));
  tw_resume_axes(lowering, node, axes, loops->coordinates);
  list_constraints(lowering, node, loops);
  if (tw_stage_node_is_slanted(node))
    tw_project_constraints(lowering, node, loops);
  return true;
}

/* The innermost level at which a reduction loop runs at least once, or -1. */
static int find_forced_level(const TwStageNode *node) {
  return MAX(tw_find_follower_level(node), tw_find_first_call_level(node) - 1);
}

/* The gate of a site that the node has alone. The tests that waited for its followers come inside
 * its last reduction loop, whose own end has usually made them true. */
static TwExprs list_gate_tests(TwFacts *facts, const TwStageNode *node, const TwNodeLoops *loops,
                               int level) {
  int followers = find_forced_level(node);
  int due = node->stage->loops.count;
  while (due > followers + 1 && !node->stage->loops.at[due - 1].is_reduction)
    due--;
  while (node->sites[due]->members.count > 1)
    due++;
  TwExprs tests = loops->untested[level];
  for (int i = 0; level == due && i < loops->constraints.count; i++)
    if (loops->constraints.at[i].picks_points && loops->constraints.at[i].level <= followers &&
        !tw_first_call_may_ignore(facts, node, loops, loops->constraints.at[i]))
      tw_append(tw_facts_get_arena(facts), &tests, loops->constraints.at[i].test);
  return tests;
}

/* Sets the end that the node would give the loop alone, and returns its guards. */
static const TwExpr *fit_alone(TwLowering *lowering, const TwStageNode *node, TwNodeLoops *loops,
                               int level, TwFor *loop) {
  TwArena *arena = lowering->arena;
  bool holds_follower = level <= find_forced_level(node);
  bool may_begin =
      node->sites[level]->members.count == 1 && !tw_find_resumption(lowering, node->sites[level]);
  TwExprs conditions = {0};
  for (int i = 0; i < loops->constraints.count; i++) {
    TwConstraint constraint = loops->constraints.at[i];
    if (constraint.level == level &&
        (!holds_follower || constraint.picks_points == loop->is_reduction) &&
        !(may_begin && constraint.picks_points &&
          tw_take_begins(lowering->facts, loop, TW_EXPRS(constraint.test)).count == 0))
      tw_append(arena, &conditions, constraint.test);
  }
  if (tw_stage_node_is_slanted(node) && !(holds_follower && loop->is_reduction))
    conditions = tw_take_begins(lowering->facts, loop, conditions);
  const TwExpr *guards = tw_find_resumption(lowering, node->sites[level])
                             ? tw_fit_resumed_loop(lowering, node, loops->axes, loop, conditions)
                             : tw_fit_loop(lowering->facts, loop, conditions);
  if (holds_follower && loop->is_reduction) {
    loop->end =
        tw_simplify(lowering->facts, tw_max(arena, loop->end, tw_offset(arena, loop->begin, 1)));
    guards = NULL;
  }
  loops->ends[level] = loop->end;
  return guards;
}

static void fit_shared(const Siblings *siblings, const TwSite *site, TwFor *loop) {
  TwLowering *lowering = siblings->lowering;
  TwArena *arena = lowering->arena;
  int level = site->level;
  TwFor unfitted = *loop;
  for (int i = 0; i < site->members.count; i++) {
    TwNodeLoops *loops = get_result(siblings, site->members.at[i]);
    TwFor own = unfitted;
    own.is_reduction = site->members.at[i]->stage->loops.at[level].is_reduction;
    const TwExpr *guards = fit_alone(lowering, site->members.at[i], loops, level, &own);
    if (own.begin != unfitted.begin)
      guards = tw_and(arena, tw_binary(arena, TW_OP_LE, own.begin, tw_var(arena, own.var)), guards);
    loop->begin = i ? tw_min(arena, loop->begin, own.begin) : own.begin;
    loop->end = i ? tw_max(arena, loop->end, own.end) : own.end;
    loops->untested[level + 1] = loops->untested[level];
    tw_append(arena, &loops->untested[level + 1],
              tw_and(arena, tw_binary(arena, TW_OP_LT, tw_var(arena, own.var), own.end), guards));
  }
  loop->begin = tw_simplify(lowering->facts, loop->begin);
  loop->end = tw_simplify(lowering->facts, loop->end);
}

static void describe_tiles(TwLowering *lowering, const TwSite *site, const TwAxisTree *axes,
                           TwFor *loop) {
  for (int i = 0; i < axes->cuts.count; i++) {
    const TwCut *cut = &axes->cuts.at[i];
    if (cut->relation->kind == TW_RELATION_FUSE || cut->relation->kind == TW_RELATION_SKEW ||
        cut->relation->outer != site->var)
      continue;
    const TwAxisPart *whole = tw_axis_tree_find(axes, cut->relation->whole);
    TwVars inside = tw_stage_node_list_loops(lowering->arena, site->members.at[0], site->level - 1);
    if (tw_expr_is_int(cut->stride, &loop->tile))
      loop->tiled_extent =
          tw_simplify(lowering->facts, tw_axis_part_get_extent(lowering->arena, whole, inside));
    loop->tail = cut->tail;
  }
}

static bool add_peels(const Siblings *siblings, const TwSite *site, Repeats outside, TwFor *loop) {
  TwLowering *lowering = siblings->lowering;
  for (int i = 0; i < site->members.count; i++) {
    TwExprs peels = get_result(siblings, site->members.at[i])->axes->peels;
    for (int j = 0; j < peels.count; j++)
      if (tw_stage_node_find_innermost(site->members.at[i], peels.at[j]) == site->level &&
          tw_find_first_failure(lowering->arena, peels.at[j], site->var) &&
          tw_join_conditions_inside(lowering->facts, loop, TW_EXPRS(peels.at[j])))
        tw_append(lowering->arena, &loop->peels, peels.at[j]);
  }
  return add_repeats(outside, loop).peels <= TW_MAX_PEELS ||
         tw_fail(lowering->error, TW_ERROR_LIMIT, NULL,
                 _("%s would be inside more than the limit of %d peeled tails, each of which "
                   "doubles the code"),
                 site->members.at[0]->stage->name, TW_MAX_PEELS);
}

/* The mark of the host's innermost loop over a dimension, if that is inside the write-back. */
static TwLoopMark find_host_mark(const TwLowering *lowering, const TwStageNode *node,
                                 int dimension) {
  const TwPlanStage *host = node->host->stage;
  int level = tw_loop_set_innermost(tw_plan_stage_find_heirs(host, host->roots.at[dimension]));
  return level > node->host_level ? tw_get_loops(lowering, node->host)->headers[level]->loop.mark
                                  : TW_LOOP_SERIAL;
}

/* A write-back that no step has scheduled takes the marks of its stage, where they fit. */
static void inherit_mark(TwLowering *lowering, const TwSite *site, Repeats outside, TwFor *loop) {
  const TwStageNode *node = site->members.at[0];
  TwLoopMark mark = find_host_mark(lowering, node, site->level);
  for (int i = site->level + 1; mark == TW_LOOP_VECTOR && i < node->stage->loops.count; i++)
    if (find_host_mark(lowering, node, i) == TW_LOOP_VECTOR)
      return;
  if (!tw_loop_marks[mark].is_expanded || !tw_find_loop_bound(lowering->facts, loop, true))
    return;
  loop->mark = mark;
  if (mark == TW_LOOP_VECTOR ? loop->bound > TW_MAX_VECTOR_LANES
                             : loop->bound > LONGEST_INHERITED_UNROLL ||
                                   add_repeats(outside, loop).copies > TW_MAX_UNROLLED_COPIES)
    loop->mark = TW_LOOP_SERIAL;
}

static bool check_bound(TwLowering *lowering, const TwSite *site, Repeats outside, TwFor *loop) {
  TwArena *arena = lowering->arena;
  bool is_vector = loop->mark == TW_LOOP_VECTOR;
  if (!tw_find_loop_bound(lowering->facts, loop, true)) {
    g_autofree char *end = tw_expr_to_text(loop->end);
    tw_refuse(lowering, _("%s needs a constant bound, but %s runs to %s"),
              tw_loop_marks[loop->mark].step, tw_site_describe(arena, site), end);
  } else if (is_vector && loop->bound > TW_MAX_VECTOR_LANES) {
    tw_fail(lowering->error, TW_ERROR_LIMIT, NULL, _("%s has more than the limit of %d lanes"),
            tw_site_describe(arena, site), TW_MAX_VECTOR_LANES);
  } else if (add_repeats(outside, loop).copies > TW_MAX_UNROLLED_COPIES) {
    tw_fail(lowering->error, TW_ERROR_LIMIT, NULL,
            _("unrolling %s makes more than the limit of %d copies of a statement"),
            tw_site_describe(arena, site), TW_MAX_UNROLLED_COPIES);
  } else {
    if (loop->bound == 0)
      loop->mark = TW_LOOP_SERIAL;
    return true;
  }
  TwPlace whole = tw_site_get_place(site);
  const char *outer = tw_arena_printf(arena, "%so", whole.loop);
  const char *inner = tw_arena_printf(arena, "%si", whole.loop);
  tw_error_offer(
      lowering->error, _("Split it, and use the inner loop"),
      TW_STEPS(tw_step(arena, TW_STEP_SPLIT, whole, is_vector ? 16 : 4, outer, inner),
               tw_step(arena, tw_step_for_mark(loop->mark), tw_loop(whole.stage, inner))));
  return false;
}

/* Gives `site`, and the sites of its members inside it, their headers. The facts are those just
 * outside it, and it may leave more. */
static bool find_headers(const Siblings *siblings, const TwSite *site, Repeats outside) {
  TwLowering *lowering = siblings->lowering;
  TwFacts *facts = lowering->facts;
  const TwStageNode *first = site->members.at[0];
  TwNodeLoops *loops = get_result(siblings, first);
  TwSiteHeader *header = tw_new(lowering->arena, TwSiteHeader);
  for (int i = 0; i < site->members.count; i++)
    get_result(siblings, site->members.at[i])->headers[site->level] = header;
  if (site->level == 0)
    header->boxes = tw_get_region(lowering, first)->boxes;
  if (site->members.count == 1)
    header->gate = tw_join_conditions(facts, list_gate_tests(facts, first, loops, site->level));
  if (!site->var)
    return true;

  TwFor *loop = &header->loop;
  *loop = (TwFor){site->var, tw_int(lowering->arena, 0), .mark = site->mark,
                  .is_reduction = site->is_reduction};
  tw_facts_assume(facts, header->gate);
  if (site->members.count == 1)
    header->guards = fit_alone(lowering, first, loops, site->level, loop);
  else
    fit_shared(siblings, site, loop);
  tw_find_loop_bound(facts, loop, false);
  if (first->stage->kind == TW_STAGE_WRITE_BACK && !first->stage->is_scheduled)
    inherit_mark(lowering, site, outside, loop);
  describe_tiles(lowering, site, loops->axes, loop);
  if ((tw_loop_marks[loop->mark].is_expanded && !check_bound(lowering, site, outside, loop)) ||
      !add_peels(siblings, site, outside, loop))
    return false;

  tw_facts_enter_loop(facts, loop->var, loop->begin, loop->end);
  tw_facts_assume(facts, header->guards);
  int depth = tw_facts_depth(facts);
  for (int i = 0; i < site->members.count; i++) {
    const TwSite *next = site->members.at[i]->sites[site->level + 1];
    tw_facts_drop_to(facts, depth);
    if (next->members.at[0] == site->members.at[i] &&
        !find_headers(siblings, next, add_repeats(outside, loop)))
      return false;
  }
  return true;
}

const TwNodeLoops *tw_find_loops(TwLowering *lowering, const TwSite *site) {
  Siblings siblings = {lowering, site->members,
                       tw_new_array(lowering->arena, TwNodeLoops, site->members.count)};
  const TwFor *boxes = &tw_get_region(lowering, site->members.at[0])->boxes;
  tw_enter_site(lowering, site->parent);
  if (boxes->var)
    tw_facts_enter_loop(lowering->facts, boxes->var, boxes->begin, boxes->end);
  for (int i = 0; i < site->members.count; i++)
    if (!start_node(lowering, site->members.at[i], &siblings.results[i]))
      return NULL;
  Repeats outside = add_repeats((Repeats){.copies = 1}, boxes);
  for (const TwSite *around = site->parent; around->parent; around = around->parent) {
    const TwSiteHeader *header = tw_get_header(lowering, around);
    outside = add_repeats(add_repeats(outside, &header->loop), &header->boxes);
  }
  return find_headers(&siblings, site, outside) ? siblings.results : NULL;
}
