/* Points are drawn and then tested, so a witness is true even where the facts are not affine. */
#include "core/analysis/witness.h"

#include "core/analysis/facts-private.h"

enum { DRAWS_PER_RANGE = 400, WIDEST_RANGE = 512 };

static bool holds_at(const TwExpr *condition, TwBindings point) {
  int64_t holds = 0;
  return tw_expr_evaluate(condition, point, &holds) && holds;
}

static bool draw(const TwFacts *facts, GRand *random, int range, TwBindings *point) {
  point->count = 0;
  for (int depth = 0; depth < tw_fact_count(facts); depth++) {
    const TwFact *fact = tw_fact_at(facts, depth);
    int64_t begin = 0, end = INT64_MAX;
    if (!fact->var) {
      if (!holds_at(fact->condition, *point))
        return false;
      continue;
    }
    if (!tw_expr_evaluate(fact->begin, *point, &begin) ||
        (fact->end && !tw_expr_evaluate(fact->end, *point, &end)) || end <= begin)
      return false;
    int count = (int)MIN(end - MAX(begin, 0), range);
    point->at[point->count++] =
        (TwBinding){fact->var, begin + g_rand_int_range(random, 0, MAX(count, 1))};
  }
  return true;
}

bool tw_facts_find_witness(TwFacts *facts, const TwExpr *condition, TwBindings *point) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  *point = (TwBindings){.at = tw_new_array(facts->arena, TwBinding, tw_fact_count(facts))};
  for (int range = 3; range <= WIDEST_RANGE; range += range / 2)
    for (int i = 0; i < DRAWS_PER_RANGE; i++)
      if (draw(facts, random, range, point) && holds_at(condition, *point))
        return true;
  return false;
}
