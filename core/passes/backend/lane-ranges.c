/* Each test and quotient that depends on nothing but the lane is evaluated in all lanes. If it
 * changes only between vectors, the loop is cut there. The four-bit weights of
 *
 *   select(k < 16, W[k] & 15, W[k - 16] >> 4)   for k < 32
 *
 * then need no blend, and no load of the branch that is not taken. */
#include "core/passes/backend/lane-ranges.h"

#include "core/analysis/simplify.h"
#include "core/ir/walk.h"

enum { SHORTEST_STEP = 4, MOST_STEPS = 64 /* as many as a mask of cuts has bits */ };

typedef struct {
  const TwVar *var;
  int64_t begin, extent, step;
  uint64_t cuts; /* bit i is the one before lane i * step */
} CutSearch;

static bool evaluate_in_lane(const CutSearch *search, const TwExpr *expr, int64_t lane,
                             int64_t *value) {
  TwBinding binding = {search->var, search->begin + lane};
  return tw_expr_evaluate(expr, (TwBindings){.at = &binding, .count = 1}, value);
}

static bool find_cuts(const TwExpr *expr, void *data) {
  CutSearch *search = data;
  int64_t before = 0;
  if ((!tw_op_is_comparison(expr->op) && expr->op != TW_OP_DIV) ||
      expr->args.at[0]->type != TW_INDEX || !evaluate_in_lane(search, expr, 0, &before))
    return true;
  uint64_t cuts = 0;
  for (int64_t lane = 1, value = 0; lane < search->extent; lane++, before = value) {
    if (!evaluate_in_lane(search, expr, lane, &value) ||
        (value != before && lane % search->step != 0))
      return true;
    cuts |= (uint64_t)(value != before) << (lane / search->step);
  }
  search->cuts |= cuts;
  return false;
}

static CutSearch search_loop(const TwStmt *loop, int step) {
  CutSearch search = {loop->loop.var, .step = step};
  int64_t end = 0;
  if (tw_expr_is_int(loop->loop.begin, &search.begin) && tw_expr_is_int(loop->loop.end, &end))
    search.extent = end - search.begin;
  if (search.extent > step && search.extent <= (int64_t)MOST_STEPS * step)
    tw_stmt_visit(loop->body, &(TwVisitor){.enter_expr = find_cuts, .data = &search});
  return search;
}

bool tw_has_lane_ranges(const TwStmt *loop) {
  return search_loop(loop, SHORTEST_STEP).cuts != 0;
}

const TwStmt *tw_separate_lane_ranges(TwFacts *facts, const TwStmt *loop, int step) {
  TwArena *arena = tw_facts_get_arena(facts);
  CutSearch search = search_loop(loop, MAX(step, SHORTEST_STEP));
  if (!search.cuts)
    return NULL;
  TwStmts pieces = {0};
  TwFor piece = loop->loop;
  for (int64_t lane = search.step; lane < search.extent + search.step; lane += search.step) {
    if (lane < search.extent && !(search.cuts >> (lane / search.step) & 1))
      continue;
    piece.end = tw_int(arena, search.begin + MIN(lane, search.extent));
    tw_append(arena, &pieces, tw_for(arena, loop->origin, piece, loop->body));
    piece.begin = piece.end;
  }
  return tw_simplify_stmt(facts, tw_block(arena, pieces));
}
