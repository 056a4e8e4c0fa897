/* The dividend is taken as a sweep, which is the terms of those loops that together stay within one
 * period, and a shift, which is the rest. For x < W:
 *
 *   (x + W - 1) % W   is   select(x - 1 < 0, x + W - 1, x - 1)
 *   (x + k) % W       is   select(x + k % W < W, x + k % W, x + k % W - W)
 *
 * A side that may be further than one period away keeps its remainder. */
#include "core/passes/backend/wraps.h"

#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"

/* A shorter period is a phase or a ring of rows, and its remainder is cheap. */
enum { SHORTEST_PERIOD = 8 };
/* A padded row is this much longer than its period at most, and is still one sweep. */
enum { WIDEST_PADDING = 64 };

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  TwVars spatial; /* the loops around the statement, outermost first */
  TwVars reduced;
  TwExprs divisors;            /* of the statement's quotients */
  TwExprs remainders, results; /* so far, since a statement may repeat one many times */
} Unwrapper;

static TwLinear take_terms(TwArena *arena, TwLinear sum, TwVars vars) {
  TwLinear part = {0};
  for (int i = 0; i < sum.terms.count; i++)
    if (tw_expr_uses_any(sum.terms.at[i].atom, vars))
      tw_append(arena, &part.terms, sum.terms.at[i]);
  return part;
}

static bool is_within(TwFacts *facts, const TwExpr *low, TwLinear sum, const TwExpr *end) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *value = tw_linear_to_expr(arena, sum);
  return tw_facts_prove_le(facts, low, value) &&
         tw_facts_prove_le(facts, tw_offset(arena, value, 1), end);
}

/* Gives the sweep's direction, which is 1 or -1; 0 if there is no sweep. */
static int find_sweep(const Unwrapper *unwrapper, TwLinear sum, const TwExpr *period,
                      TwLinear *sweep) {
  TwArena *arena = unwrapper->arena;
  int tried = 0;
  for (TwVars vars = unwrapper->spatial; vars.count > 0; vars.at++, vars.count--) {
    *sweep = take_terms(arena, sum, vars);
    /* Each tile of a long loop is within a constant period, but the loop is not. */
    if (sweep->terms.count == 0 || (tried && period->op == TW_OP_CONST))
      break;
    if (sweep->terms.count == tried)
      continue;
    tried = sweep->terms.count;
    int direction = sweep->terms.at[0].factor > 0 ? 1 : -1;
    bool may_be_padded = vars.at == unwrapper->spatial.at && period->op != TW_OP_CONST;
    if (is_within(unwrapper->facts, tw_int(arena, 0),
                  tw_linear_add(arena, (TwLinear){0}, *sweep, direction),
                  tw_offset(arena, period, may_be_padded ? WIDEST_PADDING : 0)))
      return direction;
  }
  return 0;
}

static TwLinear drop_periods(TwArena *arena, TwLinear shift, TwLinear period) {
  int64_t count = 0;
  if (period.terms.count > 0)
    count = tw_linear_factor_of(shift, period.terms.at[0].atom) / period.terms.at[0].factor;
  else if (shift.terms.count == 0)
    count = tw_int_floor_div(shift.constant + period.constant / 2, period.constant);
  return tw_linear_add(arena, shift, period, -count);
}

/* A shift that may be many periods, as its remainder less a few taps; NULL for any other. */
static const TwExpr *reduce_shift(const Unwrapper *unwrapper, TwLinear shift,
                                  const TwExpr *period) {
  TwArena *arena = unwrapper->arena;
  TwLinear taps = take_terms(arena, shift, unwrapper->reduced);
  TwLinear far = tw_linear_add(arena, shift, taps, -1);
  int64_t last = 0;
  if (far.terms.count == 0 ||
      is_within(unwrapper->facts, tw_scale(arena, period, -1), far, period) ||
      !tw_facts_upper_bound(unwrapper->facts, tw_linear_to_expr(arena, taps), &last))
    return NULL;
  far.constant += last;
  taps.constant -= last;
  return tw_add(arena, tw_binary(arena, TW_OP_MOD, tw_linear_to_expr(arena, far), period),
                tw_linear_to_expr(arena, taps));
}

static const TwExpr *unwrap(const Unwrapper *unwrapper, const TwExpr *expr) {
  TwFacts *facts = unwrapper->facts;
  TwArena *arena = unwrapper->arena;
  const TwExpr *period = expr->args.at[1];
  TwLinear length = tw_linear_from_expr(arena, period);
  /* With its quotient it takes a fused loop apart, which flattening undoes. */
  if ((length.terms.count == 0 && length.constant < SHORTEST_PERIOD) ||
      tw_exprs_find(unwrapper->divisors, period) >= 0)
    return expr;
  TwLinear sum = tw_linear_from_expr(arena, expr->args.at[0]);
  TwLinear sweep;
  int direction = find_sweep(unwrapper, sum, period, &sweep);
  if (!direction)
    return expr;
  TwLinear shift = drop_periods(arena, tw_linear_add(arena, sum, sweep, -1), length);
  const TwExpr *back = tw_scale(arena, period, -1);
  const TwExpr *moved = reduce_shift(unwrapper, shift, period);
  if (!moved)
    moved = tw_linear_to_expr(arena, tw_linear_add(arena, shift, length, direction < 0));
  const TwExpr *x =
      tw_linear_normalize(arena, tw_add(arena, tw_linear_to_expr(arena, sweep), moved));
  const TwExpr *below = tw_facts_prove_le(facts, back, x) ? tw_add(arena, x, period) : expr;
  const TwExpr *above = tw_sub(arena, x, period);
  if (!tw_facts_prove_le(facts, tw_offset(arena, above, 1), period))
    above = expr;
  return tw_simplify(facts,
                     tw_select(arena, tw_binary(arena, TW_OP_LT, x, tw_int(arena, 0)), below,
                               tw_select(arena, tw_binary(arena, TW_OP_LT, x, period), x, above)));
}

static const TwExpr *unwrap_once(const TwExpr *expr, void *data) {
  Unwrapper *unwrapper = data;
  if (expr->op != TW_OP_MOD || !tw_is_about_indices(expr))
    return expr;
  int known = tw_exprs_find(unwrapper->remainders, expr);
  if (known >= 0)
    return unwrapper->results.at[known];
  const TwExpr *result = unwrap(unwrapper, expr);
  tw_append(unwrapper->arena, &unwrapper->remainders, expr);
  tw_append(unwrapper->arena, &unwrapper->results, result);
  return result;
}

static bool note_divisor(const TwExpr *expr, void *data) {
  Unwrapper *unwrapper = data;
  if (expr->type == TW_INDEX && tw_is_quotient(expr))
    tw_append(unwrapper->arena, &unwrapper->divisors, expr->args.at[1]);
  return true;
}

static const TwStmt *unwrap_stmt(TwFacts *facts, const TwStmt *stmt, void *data) {
  Unwrapper inner = *(const Unwrapper *)data;
  if (stmt->kind == TW_STMT_CALL)
    return stmt;
  if (stmt->kind == TW_STMT_FOR)
    tw_append(inner.arena, stmt->loop.is_reduction ? &inner.reduced : &inner.spatial,
              stmt->loop.var);
  stmt = tw_rewrite_children(facts, stmt, unwrap_stmt, &inner);
  if (stmt->kind != TW_STMT_STORE && stmt->kind != TW_STMT_LET)
    return stmt;
  tw_stmt_visit(stmt, &(TwVisitor){.enter_expr = note_divisor, .data = &inner});
  return tw_stmt_rewrite_exprs(
      stmt, &(TwRewriter){inner.arena, .after_expr = unwrap_once, .data = &inner});
}

const TwStmt *tw_unwrap_remainders(TwFacts *facts, const TwStmt *stmt) {
  return unwrap_stmt(facts, stmt, &(Unwrapper){.facts = facts, .arena = tw_facts_get_arena(facts)});
}
