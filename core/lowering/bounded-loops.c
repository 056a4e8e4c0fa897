/* A condition on the terms of a reduction bounds the innermost loop that it mentions. The loops
 * further out run over its hull, which is found by taking the inner ones out of it in turn
 * (Fourier-Motzkin elimination). With k <= i, and i split into o and t < 4:
 *
 *   for o:
 *     for k < 4 * o + 4:                    k <= 4 * o + t for some t < 4
 *       for t in max(0, k - 4 * o)..4:      k <= 4 * o + t
 *
 * So the empty half is skipped, and t is short only in the last three iterations of k. */
#include "core/lowering/bounded-loops.h"

#include "core/analysis/linear.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"

enum { MOST_TESTS = 48 };

int tw_find_follower_level(const TwStageNode *node) {
  TwStageNodes write_backs = node->write_backs;
  int level = write_backs.count ? write_backs.at[write_backs.count - 1]->host_level : -1;
  for (int i = 0; i < node->epilogues.count; i++)
    level = MAX(level, node->epilogues.at[i]->host_level);
  return level;
}

/* Whether it is a bound of its innermost loop, and so costs no test. */
static bool bounds_loop(TwArena *arena, const TwStageNode *node, const TwExpr *test) {
  int level = tw_stage_node_find_innermost(node, test);
  const TwVar *var = level >= 0 ? node->sites[level]->var : NULL;
  return var && (tw_find_first_failure(arena, test, var) ||
                 tw_find_first_failure(arena, tw_negate(arena, test), var));
}

/* Takes apart a test of a minimum or a quotient, until its parts are bounds if they can be. */
static void add_parts(TwArena *arena, const TwStageNode *node, const TwExpr *test, bool is_implied,
                      TwExprs *tests) {
  int level = tw_stage_node_find_innermost(node, test);
  bool is_bound = bounds_loop(arena, node, test);
  TwExprs parts = tw_split_condition(arena, test, level >= 0 ? node->sites[level]->var : NULL);
  if (parts.count > 1 || (!is_bound && bounds_loop(arena, node, parts.at[0]))) {
    for (int i = 0; i < parts.count; i++)
      add_parts(arena, node, parts.at[i], is_implied, tests);
  } else if (!is_implied || (is_bound && level >= tw_plan_stage_find_reduction(node->stage) &&
                             tests->count < MOST_TESTS && tw_exprs_find(*tests, test) < 0)) {
    tw_append(arena, tests, test);
  }
}

static TwInterval narrow_by(TwArena *arena, const TwStageNode *node, int level, TwInterval range,
                            TwExprs tests, const TwExpr *left_out) {
  for (int i = 0; i < tests.count; i++)
    if (tests.at[i] != left_out && tw_stage_node_find_innermost(node, tests.at[i]) == level &&
        !tw_uses_data_end(tests.at[i]))
      range = tw_narrow_range(arena, range, node->sites[level]->var, tests.at[i]);
  return range;
}

TwExprs tw_list_term_tests(TwLowering *lowering, const TwStageNode *node, TwExprs coordinates,
                           TwExprs ends, TwExprs *data_tests) {
  TwArena *arena = lowering->arena;
  TwExprs tests = {0}, plain = {0};
  for (int i = 0; i < node->conditions.count; i++)
    add_parts(arena, node,
              tw_expr_substitute(arena, tw_get_region(lowering, node)->term_tests.at[i],
                                 node->stage->roots, coordinates),
              false, &tests);
  for (int level = node->stage->loops.count - 1;
       tests.count > 0 && level > tw_plan_stage_find_reduction(node->stage); level--) {
    TwInterval whole =
        narrow_by(arena, node, level, (TwInterval){tw_int(arena, 0), NULL}, ends, NULL);
    for (int i = 0, count = tests.count; i < count; i++) {
      if (tw_stage_node_find_innermost(node, tests.at[i]) != level)
        continue;
      const TwExpr *implied =
          tw_weaken_over(lowering->facts, tests.at[i], node->sites[level]->var,
                         narrow_by(arena, node, level, whole, tests, tests.at[i]));
      if (implied)
        add_parts(arena, node, implied, true, &tests);
    }
  }
  for (int i = 0; i < tests.count; i++)
    tw_append(arena, tw_uses_data_end(tests.at[i]) ? data_tests : &plain, tests.at[i]);
  return plain;
}

/* Of the reduction loops, only those count that are a whole axis. */
static bool uses_loop_from(TwArena *arena, const TwStageNode *node, const TwExpr *test, int level,
                           bool is_reduction) {
  for (int i = level; i < node->stage->loops.count; i++) {
    const TwSite *site = node->sites[i];
    if (site->is_reduction == is_reduction && tw_expr_uses_var(test, site->var) &&
        (!is_reduction ||
         tw_expr_uses_any(tw_var(arena, node->stage->loops.at[i].var), node->stage->roots)))
      return true;
  }
  return false;
}

void tw_note_cut_calls(TwLowering *lowering, const TwSite *site) {
  TwArena *arena = lowering->arena;
  const TwStageNode *node = site->members.at[0];
  for (int i = 0; i < node->conditions.count; i++) {
    const TwExpr *test =
        tw_expr_substitute(arena, tw_get_region(lowering, node)->term_tests.at[i],
                           node->stage->roots, tw_get_loops(lowering, node)->coordinates);
    if (!uses_loop_from(arena, node, test, site->level, true) ||
        !uses_loop_from(arena, node, test, site->level, false))
      continue;
    tw_add_note(lowering,
                tw_arena_printf(arena,
                                _("A bound of %s crosses each tile at %s, so plain loops run in "
                                  "place of %s; split the reduction, and tensorize its inner half"),
                                node->stage->name, tw_site_describe(arena, site),
                                node->stage->tensorization.intrinsic->description->name));
  }
}
