/* Turns conditions into the ends of loops, and into guards where they are not ends. */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/base/limits.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/lowering/lowering.h"

enum { LONGEST_INHERITED_UNROLL = 64 };

const TwExpr *tw_solve_for_end(TwArena *arena, const TwExpr *condition, const TwVar *var) {
  TwLinear slack;
  int64_t factor = 0;
  const TwExpr *room = NULL;
  if (!tw_linear_slack(arena, condition, &slack) ||
      !tw_linear_isolate(arena, tw_linear_to_expr(arena, slack), var, &factor, &room) ||
      factor >= 0)
    return NULL;
  return tw_ceil_div(arena, tw_offset(arena, room, 1), -factor);
}

const TwExpr *tw_join_conditions(TwFacts *facts, TwExprs conditions) {
  const TwExpr *all = NULL;
  for (int i = 0; i < conditions.count; i++)
    all = tw_and(tw_facts_get_arena(facts), all, conditions.at[i]);
  all = tw_simplify(facts, all);
  return all && !tw_expr_equals_int(all, 1) ? all : NULL;
}

/* Narrows the loop by the conditions that are ends, and returns the others. */
static TwExprs take_ends(TwFacts *facts, TwFor *loop, TwExprs conditions) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs others = {0};
  for (int i = 0; i < conditions.count; i++) {
    const TwExpr *end = tw_solve_for_end(arena, conditions.at[i], loop->var);
    if (end)
      loop->end = loop->end ? tw_min(arena, loop->end, end) : end;
    else
      tw_append(arena, &others, conditions.at[i]);
  }
  if (others.count < conditions.count)
    loop->end = tw_simplify_end(facts, loop->begin, loop->end);
  return others;
}

static const TwExpr *simplify_inside(TwFacts *facts, const TwFor *loop, TwExprs conditions) {
  if (conditions.count == 0)
    return NULL;
  int depth = tw_facts_depth(facts);
  tw_facts_enter_loop(facts, loop->var, loop->begin, loop->end);
  const TwExpr *all = tw_join_conditions(facts, conditions);
  tw_facts_drop_to(facts, depth);
  return all;
}

static bool needs_bound(TwLoopMark mark) {
  return mark == TW_LOOP_VECTOR || mark == TW_LOOP_UNROLLED;
}

/* False if the loop has none. One that never runs has a bound of 0. */
static bool find_bound(TwFacts *facts, TwFor *loop, bool looks_hard) {
  TwExprs ends = tw_operands(tw_facts_get_arena(facts), loop->end, TW_OP_MIN);
  bool found = looks_hard && tw_facts_upper_bound(facts, loop->end, &loop->bound);
  for (int i = 0; i < ends.count && !found; i++)
    found = tw_expr_is_int(ends.at[i], &loop->bound);
  loop->bound = found ? MAX(loop->bound, 0) : 0;
  return found;
}

const TwExpr *tw_fit_loop(TwFacts *facts, TwFor *loop, TwExprs conditions) {
  TwArena *arena = tw_facts_get_arena(facts);
  loop->end = NULL;
  const TwExpr *guards = simplify_inside(facts, loop, take_ends(facts, loop, conditions));
  /* Simplifying can make an end of a guard, as when a split is fused again. */
  TwExprs first = tw_operands(arena, guards, TW_OP_AND);
  TwExprs second = take_ends(facts, loop, first);
  if (second.count < first.count)
    guards = simplify_inside(facts, loop, second);
  find_bound(facts, loop, needs_bound(loop->mark));
  return guards;
}

static const TwExpr *join_reduction_loops(const TwLowering *lowering, const TwStageNode *node,
                                          int level, bool at_end) {
  TwArena *arena = lowering->arena;
  const TwExpr *all = NULL;
  for (int i = 0; i <= level; i++) {
    const TwFor *loop = &node->sites[i]->loop;
    const TwExpr *var = tw_var(arena, loop->var);
    if (loop->is_reduction)
      all = tw_and(arena, all,
                   at_end ? tw_binary(arena, TW_OP_GE, tw_offset(arena, var, 1), node->ends[i])
                          : tw_binary(arena, TW_OP_EQ, var, loop->begin));
  }
  return all;
}

const TwExpr *tw_stage_node_is_first(const TwLowering *lowering, const TwStageNode *node,
                                     int level) {
  return join_reduction_loops(lowering, node, level, false);
}

const TwExpr *tw_stage_node_is_last(const TwLowering *lowering, const TwStageNode *node,
                                    int level) {
  return join_reduction_loops(lowering, node, level, true);
}

TwExprs tw_stage_node_list_untested(const TwStageNode *node, int level) {
  return node->untested[level + 1];
}

static int find_innermost_level(const TwStageNode *node, const TwExpr *expr) {
  int level = node->stage->loops.count - 1;
  while (level >= 0 && !tw_expr_uses_var(expr, node->sites[level]->loop.var))
    level--;
  return level;
}

static bool uses_reduction_loop(const TwStageNode *node, const TwExpr *expr) {
  for (int i = 0; i < node->stage->loops.count; i++)
    if (node->sites[i]->loop.is_reduction && tw_expr_uses_var(expr, node->sites[i]->loop.var))
      return true;
  return false;
}

static void list_constraints(TwLowering *lowering, TwStageNode *node) {
  TwArena *arena = lowering->arena;
  TwExprs tests = tw_axis_tree_list_conditions(node->axes);
  int own_count = tests.count;
  for (int i = 0; i < node->conditions.count; i++)
    tw_append(arena, &tests, tw_stage_node_express(lowering, node, node->conditions.at[i]));
  for (int i = 0; i < tests.count; i++) {
    TwConstraint constraint = {tests.at[i], find_innermost_level(node, tests.at[i]),
                               uses_reduction_loop(node, tests.at[i])};
    if (i >= own_count && tw_stage_node_is_reduction(node)) {
      constraint.guards_value = true;
      constraint.level = MAX(constraint.level, tw_plan_stage_find_reduction(node->stage));
    }
    if (constraint.level < 0)
      tw_append(arena, &node->untested[0], constraint.test);
    tw_append(arena, &node->constraints, constraint);
  }
}

/* Its caches and epilogues must be reached even where a reduction is empty. So down to this level,
 * its reduction loops run at least once, and the points are picked out further in. */
static int find_last_forced_level(const TwStageNode *node) {
  int level = node->caches.count ? node->caches.at[node->caches.count - 1]->host_level : -1;
  for (int i = 0; i < node->epilogues.count; i++)
    level = MAX(level, node->epilogues.at[i]->host_level);
  return level;
}

/* Inside the last reduction loop, its own end has usually done the picking. */
static void add_postponed_tests(TwArena *arena, TwStageNode *node, int level) {
  int forced = find_last_forced_level(node);
  int due = node->stage->loops.count;
  while (due > forced + 1 && !node->stage->loops.at[due - 1].is_reduction)
    due--;
  for (int i = 0; level == due && i < node->constraints.count; i++)
    if (node->constraints.at[i].guards_value && node->constraints.at[i].level <= forced)
      tw_append(arena, &node->postponed, node->constraints.at[i].test);
}

/* Sets the end that the member would give the loop alone, and returns its guards. */
static const TwExpr *fit_member(TwLowering *lowering, TwStageNode *node, int level, TwFor *loop) {
  TwArena *arena = lowering->arena;
  bool is_forced = level <= find_last_forced_level(node);
  TwExprs conditions = {0};
  for (int i = 0; i < node->constraints.count; i++) {
    TwConstraint constraint = node->constraints.at[i];
    if (constraint.level == level && (!is_forced || constraint.guards_value == loop->is_reduction))
      tw_append(arena, &conditions, constraint.test);
  }
  const TwExpr *guards = tw_fit_loop(lowering->facts, loop, conditions);
  if (is_forced && loop->is_reduction) {
    loop->end = tw_simplify(lowering->facts, tw_max(arena, loop->end, tw_int(arena, 1)));
    guards = NULL;
  }
  node->ends[level] = loop->end;
  return guards;
}

static void describe_tiles(TwLowering *lowering, TwSite *site) {
  const TwStageNode *node = site->members.at[0];
  for (int i = 0; i < node->axes->cuts.count; i++) {
    const TwCut *cut = &node->axes->cuts.at[i];
    if (cut->relation->kind == TW_RELATION_FUSE || cut->relation->outer != site->loop.var)
      continue;
    const TwAxisPart *whole = tw_axis_tree_find(node->axes, cut->relation->whole);
    TwVars inside = tw_stage_node_list_loops(lowering->arena, node, site->level - 1);
    if (tw_expr_is_int(cut->stride, &site->loop.tile))
      site->loop.tiled_extent =
          tw_simplify(lowering->facts, tw_axis_part_get_extent(lowering->arena, whole, inside));
    site->loop.tail = cut->tail;
  }
}

static bool add_peels(TwLowering *lowering, TwSite *site) {
  for (int i = 0; i < site->members.count; i++) {
    const TwStageNode *node = site->members.at[i];
    for (int j = 0; j < node->axes->peels.count; j++) {
      const TwExpr *peel = node->axes->peels.at[j];
      if (find_innermost_level(node, peel) == site->level &&
          tw_solve_for_end(lowering->arena, peel, site->loop.var) &&
          simplify_inside(lowering->facts, &site->loop, TW_EXPRS(peel)))
        tw_append(lowering->arena, &site->loop.peels, peel);
    }
  }
  int count = 0;
  for (const TwSite *around = site; around; around = around->parent)
    count += around->loop.peels.count;
  return count <= TW_MAX_PEELS ||
         tw_fail(lowering->error, TW_ERROR_LIMIT, NULL,
                 _("%s would be inside more than the limit of %d peeled tails, each of which "
                   "doubles the code; use tail=guard"),
                 site->members.at[0]->stage->name, TW_MAX_PEELS);
}

static int64_t count_copies(const TwSite *site) {
  int64_t copies = 1;
  for (; site && copies <= TW_MAX_UNROLLED_COPIES; site = site->parent)
    if (site->loop.mark == TW_LOOP_UNROLLED)
      copies *= MIN(site->loop.bound, TW_MAX_UNROLLED_COPIES + 1);
  return copies;
}

/* A write-back that no step has scheduled takes the marks of its stage, where they fit. */
static void inherit_mark(TwLowering *lowering, TwSite *site) {
  const TwStageNode *node = site->members.at[0];
  const TwStageNode *host = node->host;
  TwLoopMark marks[TW_MAX_LOOPS_PER_STAGE] = {0};
  for (int i = site->level; i < node->stage->loops.count; i++) {
    int level =
        tw_loop_set_innermost(tw_plan_stage_find_heirs(host->stage, host->stage->roots.at[i]));
    marks[i] = level > node->host_level ? host->sites[level]->loop.mark : TW_LOOP_SERIAL;
    if (i > site->level && marks[i] == TW_LOOP_VECTOR && marks[site->level] == TW_LOOP_VECTOR)
      return;
  }
  TwFor *loop = &site->loop;
  if (!needs_bound(marks[site->level]) || !find_bound(lowering->facts, loop, true))
    return;
  loop->mark = marks[site->level];
  if (loop->mark == TW_LOOP_VECTOR
          ? loop->bound > TW_MAX_VECTOR_LANES
          : loop->bound > LONGEST_INHERITED_UNROLL || count_copies(site) > TW_MAX_UNROLLED_COPIES)
    loop->mark = TW_LOOP_SERIAL;
}

static void offer_split(TwLowering *lowering, const TwSite *site) {
  const char *stage = site->members.at[0]->stage->name;
  const char *name = site->loop.var->name;
  bool is_vector = site->loop.mark == TW_LOOP_VECTOR;
  tw_offer(lowering, _("Split it, and mark the inner loop"), "split %s.%s %d -> %so %si\n%s %s.%si",
           stage, name, is_vector ? 16 : 4, name, name, is_vector ? "vectorize" : "unroll", stage,
           name);
}

static bool check_bound(TwLowering *lowering, TwSite *site) {
  TwFor *loop = &site->loop;
  bool is_vector = loop->mark == TW_LOOP_VECTOR;
  if (!find_bound(lowering->facts, loop, true)) {
    g_autofree char *end = tw_expr_to_text(loop->end);
    tw_refuse(lowering,
              _("%s needs a constant bound, but %s runs to %s; split it and mark the inner loop"),
              is_vector ? "vectorize" : "unroll", tw_site_describe(lowering, site), end);
  } else if (is_vector && loop->bound > TW_MAX_VECTOR_LANES) {
    tw_fail(lowering->error, TW_ERROR_LIMIT, NULL,
            _("%s has more than the limit of %d lanes; split it and vectorize the inner loop"),
            tw_site_describe(lowering, site), TW_MAX_VECTOR_LANES);
  } else if (count_copies(site) > TW_MAX_UNROLLED_COPIES) {
    tw_fail(lowering->error, TW_ERROR_LIMIT, NULL,
            _("unrolling %s makes more than the limit of %d copies of a statement; split it and "
              "unroll the inner loop"),
            tw_site_describe(lowering, site), TW_MAX_UNROLLED_COPIES);
  } else {
    if (loop->bound == 0)
      loop->mark = TW_LOOP_SERIAL;
    return true;
  }
  offer_split(lowering, site);
  return false;
}

/* A shared loop runs as far as any member needs, and leaves each member's own tests for later. */
static void fit_shared_loop(TwLowering *lowering, TwSite *site) {
  TwArena *arena = lowering->arena;
  int level = site->level;
  for (int i = 0; i < site->members.count; i++) {
    TwStageNode *node = site->members.at[i];
    TwFor own = site->loop;
    const TwExpr *guards = fit_member(lowering, node, level, &own);
    site->loop.end = i ? tw_max(arena, site->loop.end, own.end) : own.end;
    node->untested[level + 1] = node->untested[level];
    tw_append(arena, &node->untested[level + 1],
              tw_and(arena, tw_binary(arena, TW_OP_LT, tw_var(arena, own.var), own.end), guards));
  }
  site->loop.end = tw_simplify(lowering->facts, site->loop.end);
}

static bool settle_site(TwLowering *lowering, TwSite *site) {
  TwStageNode *first = site->members.at[0];
  int level = site->level;
  tw_enter_site(lowering, site->parent);
  for (int i = 0; i < site->members.count; i++)
    add_postponed_tests(lowering->arena, site->members.at[i], level);
  if (site->members.count == 1) {
    TwExprs tests = first->untested[level];
    for (int i = 0; i < first->postponed.count; i++)
      tw_append(lowering->arena, &tests, first->postponed.at[i]);
    first->postponed = (TwExprs){0};
    site->gate = tw_join_conditions(lowering->facts, tests);
  }
  if (!site->loop.var)
    return true;
  tw_facts_assume(lowering->facts, site->gate);
  if (site->members.count == 1)
    site->guards = fit_member(lowering, first, level, &site->loop);
  else
    fit_shared_loop(lowering, site);
  find_bound(lowering->facts, &site->loop, false);
  if (first->stage->kind == TW_STAGE_WRITE_BACK && !first->stage->is_scheduled)
    inherit_mark(lowering, site);
  describe_tiles(lowering, site);
  if ((needs_bound(site->loop.mark) && !check_bound(lowering, site)) || !add_peels(lowering, site))
    return false;
  for (int i = 0; i < site->members.count; i++) {
    TwSite *next = site->members.at[i]->sites[level + 1];
    if (next->members.at[0] == site->members.at[i] && !settle_site(lowering, next))
      return false;
  }
  return true;
}

bool tw_settle_loops(TwLowering *lowering, TwSite *site) {
  for (int i = 0; i < site->members.count; i++) {
    TwStageNode *node = site->members.at[i];
    int count = node->stage->loops.count;
    node->ends = tw_new_array(lowering->arena, const TwExpr *, count);
    node->untested = tw_new_array(lowering->arena, TwExprs, count + 1);
    node->untested[0] = node->entry_tests;
    list_constraints(lowering, node);
  }
  return settle_site(lowering, site);
}
