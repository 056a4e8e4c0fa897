/* A term can win if it does when it is at its best and all others are at their worst, which for one
 * that may be a NaN is to be absent. So it must beat the best of the others' worst values, or equal
 * that and come no later. Of the ranges [2, 4], [0, 1], [3, 5] and [1, 3], that floor is the 3 at
 * position 2, and argmax may give 0 or 2, but not 1 or 3. */
#include "core/interpreter/ranking.h"

#include "core/interpreter/reference-float.h"
#include "core/ir/reducer.h"

TwRanking tw_ranking_start(TwArena *arena, TwOp reducer, TwType type) {
  return (TwRanking){arena, tw_reducer_get_order(reducer), .type = type};
}

static bool beats(const TwRanking *ranking, TwValue a, TwValue b) {
  return tw_op_apply(ranking->order, ranking->type, a, b).i;
}

static void add_rival(TwRanking *ranking, TwRival rival, bool outdoes_all) {
  if (outdoes_all)
    ranking->earlier.count = 0;
  else if (ranking->has_rivals)
    tw_append(ranking->arena, &ranking->earlier, ranking->last);
  if (!ranking->has_rivals || beats(ranking, rival.value, ranking->ceiling))
    ranking->ceiling = rival.value;
  ranking->last = rival;
  ranking->has_rivals = true;
}

void tw_ranking_add(TwRanking *ranking, TwReference term, int64_t position) {
  bool is_float = tw_type_is_float(ranking->type);
  if (!(is_float && __builtin_isnan(term.value.f)) &&
      (!ranking->has_winner || beats(ranking, term.value, ranking->winner.value))) {
    ranking->winner = (TwRival){position, term.value};
    ranking->has_winner = true;
  }
  if (is_float)
    tw_float_range_round(ranking->type, &term);
  bool rises = ranking->order == TW_OP_GT;
  TwValue best = rises ? term.high : term.low, worst = rises ? term.low : term.high;
  if ((is_float && tw_float_range_is_empty(&term)) ||
      (ranking->has_floor && !beats(ranking, best, ranking->floor.value)))
    return;
  add_rival(ranking, (TwRival){position, best},
            !term.may_be_nan && ranking->has_rivals && beats(ranking, worst, ranking->ceiling));
  if (!term.may_be_nan && (!ranking->has_floor || beats(ranking, worst, ranking->floor.value))) {
    ranking->floor = (TwRival){position, worst};
    ranking->has_floor = true;
  }
}

static bool can_win(const TwRanking *ranking, TwRival rival) {
  TwRival floor = ranking->floor;
  return !ranking->has_floor ||
         (rival.position <= floor.position ? !beats(ranking, floor.value, rival.value)
                                           : beats(ranking, rival.value, floor.value));
}

TwReference tw_ranking_finish(const TwRanking *ranking) {
  TwValue winner = {.i = ranking->has_winner ? ranking->winner.position : 0};
  if (!ranking->has_rivals || (ranking->has_floor && ranking->earlier.count == 0))
    return tw_reference_exact(TW_I64, winner);
  int64_t *positions = tw_new_array(ranking->arena, int64_t, ranking->earlier.count + 2);
  int count = 0;
  bool lacks_zero = !ranking->has_floor; /* every term may be a NaN */
  for (int i = 0; i <= ranking->earlier.count; i++) {
    TwRival rival = i < ranking->earlier.count ? ranking->earlier.at[i] : ranking->last;
    if (lacks_zero && rival.position > 0)
      positions[count++] = 0;
    lacks_zero &= rival.position < 0;
    if (can_win(ranking, rival))
      positions[count++] = rival.position;
  }
  if (lacks_zero)
    positions[count++] = 0;
  return tw_reference_among(ranking->arena, winner, positions, count);
}
