/* The phases before the statements know nothing of data: to them a loop runs over its hull. Here
 * each end is loaded as far out as it is known, and then narrows the loops:
 *
 *   for i < M:
 *     let p_low = start[i]
 *     let p_high = start[i + 1]
 *     y[i] = 0
 *     for p in p_low..min(Z, p_high):  y[i] += …
 *
 * That only skips iterations, so it is right if nothing but the reduction depends on them. A loop
 * that holds a follower therefore keeps its hull, and nothing else may be kept beyond such a loop.
 */
#include "core/lowering/data-ends.h"

#include "core/analysis/simplify.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/lowering/bounded-loops.h"
#include "core/lowering/ranges.h"
#include "core/lowering/statements.h"

/* The first site, from `level` on, that the node has alone. */
static int skip_shared(const TwStageNode *node, int level) {
  while (node->sites[level]->members.count > 1)
    level++;
  return level;
}

/* The site before which an end is loaded: inside the loops that it uses, and after what it reads.
 */
static int find_load_level(TwLowering *lowering, const TwStageNode *node, TwDataEnd end) {
  TwArena *arena = lowering->arena;
  int level = tw_stage_node_find_innermost(
      node, tw_expr_substitute(arena, end.value, node->stage->roots,
                               tw_get_loops(lowering, node)->coordinates));
  TwExprs loads = tw_expr_list_loads(arena, end.value);
  for (int i = 0; i < loads.count; i++) {
    const TwStageRead *read = tw_find_source(lowering, node, loads.at[i]->tensor);
    const TwStageNode *source = read ? read->source : NULL;
    const TwSite *place = source ? tw_stage_node_get_leader(source)->place : NULL;
    for (int j = level + 1; j < node->stage->loops.count; j++)
      level = node->sites[j] == place ? j : level;
  }
  return skip_shared(node, level + 1);
}

/* The first site at which the test may leave out terms. */
static int find_first_level(TwLowering *lowering, const TwStageNode *node, const TwExpr *test) {
  int level = MAX(tw_plan_stage_find_reduction(node->stage), tw_find_follower_level(node) + 1);
  TwDataEnds ends = tw_get_region(lowering, node)->data_ends;
  for (int i = 0; i < ends.count; i++)
    if (tw_expr_uses_var(test, ends.at[i].var))
      level = MAX(level, find_load_level(lowering, node, ends.at[i]));
  return skip_shared(node, level);
}

/* Sorts out the tests that bound the loop at `level`, and those that come just before it. */
static void list_tests(TwLowering *lowering, const TwStageNode *node, int level, TwExprs *bounds,
                       TwExprs *gates) {
  TwArena *arena = lowering->arena;
  TwExprs tests = tw_get_loops(lowering, node)->data_tests;
  for (int i = 0; i < tests.count; i++) {
    int own = tw_stage_node_find_innermost(node, tests.at[i]);
    int first = find_first_level(lowering, node, tests.at[i]);
    TwInterval range =
        own < first ? (TwInterval){0}
                    : tw_narrow_range(arena, (TwInterval){0}, node->sites[own]->var, tests.at[i]);
    if ((range.low || range.high) && own == level)
      tw_append(arena, bounds, tests.at[i]);
    else if (!range.low && !range.high && MAX(own + 1, first) == level)
      tw_append(arena, gates, tests.at[i]);
  }
}

static bool check_nothing_lasts(TwLowering *lowering, const TwStageNode *node, const TwSite *site) {
  const char *loop = tw_site_describe(lowering->arena, site);
  for (int i = 0; i < lowering->placement->nodes.count; i++) {
    const TwStageNode *other = lowering->placement->nodes.at[i];
    const char *name = other->stage->name;
    if (!tw_site_is_within(other->place, site))
      continue;
    if (tw_stage_node_is_output(other)) {
      tw_refuse(lowering,
                _("%s is an output, so all of it must be computed, but data decides which "
                  "iterations of %s run"),
                name, loop);
      tw_offer(lowering, _("Move it to the root"), TW_STEP_COMPUTE_AT, name, TW_ROOT);
      return false;
    }
    if (!tw_site_is_within(other->store, site)) {
      tw_refuse(lowering,
                _("%s is stored outside %s, but data decides which iterations of that loop run, so "
                  "none can count on what another has left"),
                name, loop);
      tw_offer(lowering, _("Store it where it is computed"), TW_STEP_STORE_AT, name,
               tw_site_get_place(other->place));
      return false;
    }
  }
  return true;
}

/* For a site of a node that has data ends, whose loop no data ends. */
static bool check_hull(TwLowering *lowering, const TwStageNode *node, const TwSite *site) {
  const char *loop = tw_site_describe(lowering->arena, site);
  if (site->members.count > 1 && node->stage->loops.at[site->level].is_reduction)
    return tw_refuse(lowering,
                     _("the bounds of %s come from data, so it cannot share the reduction loop %s; "
                       "share a loop outside that one"),
                     node->stage->name, loop);
  const TwExpr *end = tw_get_header(lowering, site)->loop.end;
  bool is_huge = tw_extent_is_endless(end);
  for (int i = 0; end && end->op == TW_OP_MUL && i < 2; i++)
    is_huge |= tw_extent_is_endless(end->args.at[i]);
  return !is_huge || tw_refuse(lowering,
                               _("%s would run over the widest range that the bounds of %s can "
                                 "have, and nothing limits the "
                                 "data that they come from; limit it with min() or `assume`"),
                               loop, node->stage->name);
}

static void note_hull(TwLowering *lowering, const TwStageNode *node, const TwSite *site) {
  TwArena *arena = lowering->arena;
  TwExprs tests = tw_get_loops(lowering, node)->data_tests;
  bool is_bounded = false;
  for (int i = 0; i < tests.count; i++)
    is_bounded |= tw_expr_uses_var(tests.at[i], site->var);
  if (!is_bounded || !site->is_reduction || site->level > tw_find_follower_level(node))
    return;
  const char *note = tw_arena_printf(
      arena,
      _("%s runs over the widest range that the bounds of %s can have, since a write cache or a "
        "compute_after is placed in it; place that outside the reduction"),
      tw_site_describe(arena, site), node->stage->name);
  tw_add_note(lowering, note);
}

const TwStmt *tw_follow_data(TwLowering *lowering, const TwSite *site, const TwStmt *nest) {
  TwArena *arena = lowering->arena;
  TwFacts *facts = lowering->facts;
  const TwStageNode *node = site->members.at[0];
  TwExprs bounds = {0}, gates = {0};
  if (site->members.count == 1)
    list_tests(lowering, node, site->level, &bounds, &gates);
  for (int i = 0; bounds.count == 0 && i < site->members.count; i++)
    if (tw_get_region(lowering, site->members.at[i])->data_ends.count > 0 &&
        !check_hull(lowering, site->members.at[i], site))
      return NULL;
  note_hull(lowering, node, site);
  if (bounds.count + gates.count == 0)
    return nest;
  if (!check_nothing_lasts(lowering, node, site))
    return NULL;
  TwDataEnds ends = tw_get_region(lowering, node)->data_ends;
  for (int i = 0; i < ends.count; i++)
    tw_facts_enter_loop(facts, ends.at[i].var, tw_int(arena, 0), NULL);
  if (bounds.count > 0) {
    TwFor loop = nest->loop;
    tw_take_ends(facts, &loop, tw_take_begins(facts, &loop, bounds));
    nest = tw_for(arena, nest->origin, loop, nest->body);
  }
  return tw_if(arena, tw_stage_node_get_origin(node), tw_join_conditions(facts, gates), nest, NULL);
}

const TwStmt *tw_load_data_ends(TwLowering *lowering, const TwSite *site, const TwStmt *nest) {
  const TwStageNode *node = site->members.at[0];
  TwDataEnds ends = tw_get_region(lowering, node)->data_ends;
  for (int i = ends.count - 1; i >= 0; i--) {
    TwDataEnd end = ends.at[i];
    if (find_load_level(lowering, node, end) == site->level)
      nest = tw_let(lowering->arena, tw_stage_node_get_origin(node), end.var,
                    tw_lower_value(lowering, node, end.value), nest);
  }
  return nest;
}
