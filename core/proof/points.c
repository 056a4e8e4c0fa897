/* A point is drawn at random. For each condition that it breaks, one variable then moves to the
 * nearest value that mends it. So many points lie on the edges, where false claims fail. */
#include "core/proof/points.h"

#include "core/ir/walk.h"
#include "core/proof/canonical.h"

enum { WANTED_POINTS = 48, MOST_DRAWS = 160, FARTHEST_MOVE = 64, LARGEST_LANDMARK = 1 << 16 };

static bool holds(const TwExpr *condition, TwBindings point) {
  int64_t value = 0;
  return tw_expr_evaluate(condition, point, &value) && value;
}

/* The last is the most likely to fail. */
static bool hold_through(TwExprs conditions, int last, TwBindings point) {
  while (last >= 0 && holds(conditions.at[last], point))
    last--;
  return last < 0;
}

static bool try_landmarks(const TwExpr *part, TwExprs conditions, int broken, TwBindings point,
                          int64_t *value) {
  for (int i = 0; i < part->args.count; i++)
    if (try_landmarks(part->args.at[i], conditions, broken, point, value))
      return true;
  if (!tw_expr_is_int(part, value) || *value > LARGEST_LANDMARK || *value < FARTHEST_MOVE)
    return false;
  if (hold_through(conditions, broken, point))
    return true;
  ++*value;
  return hold_through(conditions, broken, point);
}

static bool mend(GRand *random, TwExprs conditions, int broken, TwBindings point) {
  int64_t *value = NULL;
  bool takes_last = g_rand_boolean(random);
  for (int i = 0, count = 0; i < point.count; i++)
    if (tw_expr_uses_var(conditions.at[broken], point.at[i].var) &&
        (takes_last || g_rand_int_range(random, 0, ++count) == 0))
      value = &point.at[i].value;
  if (!value)
    return false;
  int64_t start = *value;
  for (int step = 1; step <= 2 * FARTHEST_MOVE; step++) {
    *value = start + (step % 2 ? (step + 1) / 2 : -step / 2);
    if (hold_through(conditions, broken, point))
      return true;
  }
  if (try_landmarks(conditions.at[broken], conditions, broken, point, value))
    return true;
  *value = start;
  return false;
}

static bool draw_point(GRand *random, TwExprs conditions, TwBindings point) {
  int most = g_rand_int_range(random, 2, 9);
  for (int i = 0; i < point.count; i++)
    point.at[i].value = g_rand_int_range(random, 0, 8) ? g_rand_int_range(random, 0, most)
                                                       : g_rand_int_range(random, -2, 24);
  for (int i = 0; i < conditions.count; i++)
    if (!holds(conditions.at[i], point) && !mend(random, conditions, i, point) &&
        !mend(random, conditions, i, point) && !mend(random, conditions, i, point))
      return false;
  return true;
}

TwTrialPoints tw_draw_points(TwArena *arena, TwVars vars, TwExprs conditions) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  TwExprs parts = {0};
  for (int i = 0; i < conditions.count; i++)
    parts = tw_chain_operands(arena, parts, conditions.at[i], TW_OP_AND);
  TwBindings point = {0};
  for (int i = 0; i < vars.count; i++)
    tw_append(arena, &point, (TwBinding){vars.at[i], 0});
  TwTrialPoints points = {0};
  for (int draws = 0; draws < MOST_DRAWS && points.count < WANTED_POINTS; draws++)
    if (draw_point(random, parts, point))
      tw_append(arena, &points, tw_list_copy(arena, point));
  return points;
}
