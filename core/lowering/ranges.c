#include "core/lowering/ranges.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"

const TwExpr *tw_join_conditions(TwFacts *facts, TwExprs conditions) {
  const TwExpr *all = tw_simplify(facts, tw_and_all(tw_facts_get_arena(facts), conditions));
  return all && !tw_expr_equals_int(all, 1) ? all : NULL;
}

TwExprs tw_take_ends(TwFacts *facts, TwFor *loop, TwExprs conditions) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs others = {0};
  for (int i = 0; i < conditions.count; i++) {
    const TwExpr *end = tw_find_first_failure(arena, conditions.at[i], loop->var);
    if (end)
      loop->end = loop->end ? tw_min(arena, loop->end, end) : end;
    else
      tw_append(arena, &others, conditions.at[i]);
  }
  if (others.count < conditions.count)
    loop->end = tw_simplify_end(facts, loop->begin, loop->end);
  return others;
}

TwExprs tw_take_begins(TwFacts *facts, TwFor *loop, TwExprs conditions) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs others = {0};
  for (int i = 0; i < conditions.count; i++) {
    const TwExpr *begin =
        tw_is_about_indices(conditions.at[i])
            ? tw_find_first_failure(arena, tw_negate(arena, conditions.at[i]), loop->var)
            : NULL;
    if (begin)
      loop->begin = tw_max(arena, loop->begin, begin);
    else
      tw_append(arena, &others, conditions.at[i]);
  }
  loop->begin = tw_simplify(facts, loop->begin);
  return others;
}

const TwExpr *tw_join_conditions_inside(TwFacts *facts, const TwFor *loop, TwExprs conditions) {
  if (conditions.count == 0)
    return NULL;
  int depth = tw_facts_depth(facts);
  tw_facts_enter_loop(facts, loop->var, loop->begin, loop->end);
  const TwExpr *all = tw_join_conditions(facts, conditions);
  tw_facts_drop_to(facts, depth);
  return all;
}

bool tw_find_loop_bound(TwFacts *facts, TwFor *loop, bool looks_hard) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs begins = tw_operands(arena, loop->begin, TW_OP_MAX);
  TwExprs ends = tw_operands(arena, loop->end, TW_OP_MIN);
  bool found = looks_hard &&
               tw_facts_upper_bound(facts, tw_sub(arena, loop->end, loop->begin), &loop->bound);
  for (int i = 0; i < ends.count && !found; i++)
    found = tw_expr_is_int(ends.at[i], &loop->bound);
  for (int i = 0; i < ends.count * begins.count && !found; i++)
    found = tw_linear_difference(arena, ends.at[i % ends.count], begins.at[i / ends.count],
                                 &loop->bound);
  loop->bound = found ? MAX(loop->bound, 0) : 0;
  return found;
}

const TwExpr *tw_fit_loop(TwFacts *facts, TwFor *loop, TwExprs conditions) {
  TwArena *arena = tw_facts_get_arena(facts);
  loop->end = NULL;
  const TwExpr *guards =
      tw_join_conditions_inside(facts, loop, tw_take_ends(facts, loop, conditions));
  /* Simplifying can make an end of a guard, as when a split is fused again. */
  TwExprs first = tw_operands(arena, guards, TW_OP_AND);
  TwExprs second = tw_take_ends(facts, loop, first);
  if (second.count < first.count)
    guards = tw_join_conditions_inside(facts, loop, second);
  tw_find_loop_bound(facts, loop, tw_loop_marks[loop->mark].is_expanded);
  return guards;
}
