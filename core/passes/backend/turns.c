/* Each choice has a gap, whose sign decides it: x + s - 1 for max(x + s - 1, 0). It belongs to the
 * innermost loop in the gap that is worth cutting. Lanes and taps are not, so the gap is bounded
 * over them: for x = 8 * o + i with i < 8 and s < 3, the choice is past its turn where 8 * o - 1 >=
 * 0. */
#include "core/passes/backend/turns.h"

#include "core/analysis/interval.h"
#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"

enum {
  MOST_CHANNELS = 4, /* iterations of a loop that is too short to cut */
  MOST_TAPS = 16,    /* the same for a reduction */
  WIDEST_STENCIL = 64,
  NEAR = 4, /* elements between the turns of one border, if a tile is no longer */
  MOST_CONDITIONS = 8,
};

/* All the iterations in which these slacks are 0 or more are on one side of a turn. */
typedef struct {
  TwLinear moving; /* the one with the loop's variable */
  int64_t step;    /* the variable's factor in it */
  TW_LIST(TwLinear) steady;
} TurnSide;

typedef struct {
  TurnSide before;
  TurnSide after;
  const TwExpr *name;
} Turn;

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  TwStmts loops;
  int outer_count;     /* of the loops that are around all of the search */
  const TwStmt *stmt;  /* that is being searched */
  const TwExpr *value; /* its own */
  TwExprs passed;
  TW_LIST(Turn) turns;
  const TwExpr *unpadded;
} TurnSearch;

bool tw_is_index_choice(const TwExpr *expr) {
  return tw_op_is(expr->op, TW_OPS_EXTREME | TW_OPS_COMPARISON) &&
         expr->args.at[0]->type == TW_INDEX;
}

static bool may_be_constant(const TwExpr *term, TwValue value) {
  const TwExpr *const *args = term->args.at;
  if (term->op == TW_OP_SELECT)
    return may_be_constant(args[1], value) || may_be_constant(args[2], value);
  if (term->op == TW_OP_MUL && !tw_type_is_float(term->type) && value.i == 0)
    return may_be_constant(args[0], value) || may_be_constant(args[1], value);
  if (term->op == TW_OP_CAST && value.i == 0)
    return args[0]->type == TW_BOOL || may_be_constant(args[0], value);
  return term->op == TW_OP_CONST && term->value.i == value.i;
}

/* Whether it updates a reduction with a term that is sometimes the identity. */
static bool may_idle(const TwStmt *stmt) {
  if (stmt->kind != TW_STMT_STORE || stmt->origin.role != TW_ROLE_UPDATE)
    return false;
  const TwExpr *value = stmt->store.value;
  return value->args.count == 2 &&
         may_be_constant(value->args.at[1], tw_reducer_identity(value->op, value->type));
}

static bool has_bound(const TwFor *loop, int64_t most) {
  return loop->bound > 0 && loop->bound <= most;
}

/* A stencil's taps are better bounded than cut, whatever their number. A reduction over a whole row
 * of a triangle has no interior that way. */
static bool is_stencil(const TurnSearch *search, int number, const TwExpr *gap) {
  const TwFor *taps = &search->loops.at[number]->loop;
  if (taps->bound > WIDEST_STENCIL || may_idle(search->stmt))
    return false;
  for (int i = 0; i < number; i++) {
    const TwFor *loop = &search->loops.at[i]->loop;
    if (!loop->is_reduction && tw_expr_uses_var(gap, loop->var))
      return !tw_expr_equal(loop->end, taps->end);
  }
  return false;
}

static bool is_worth_cutting(const TurnSearch *search, int number, const TwExpr *gap) {
  const TwFor *loop = &search->loops.at[number]->loop;
  if (tw_loop_marks[loop->mark].is_expanded)
    return false;
  if (loop->is_reduction)
    return !has_bound(loop, MOST_TAPS) && !is_stencil(search, number, gap);
  return !has_bound(loop, MOST_CHANNELS);
}

static bool is_in_inner_loop(const TurnSearch *search, const TwExpr *gap) {
  for (int i = search->outer_count; i < search->loops.count; i++)
    if (tw_expr_uses_var(gap, search->loops.at[i]->loop.var) && is_worth_cutting(search, i, gap))
      return true;
  return false;
}

/* Whether an inner loop will be cut for a comparison in it. */
static bool has_inner_turn(const TurnSearch *search, const TwExpr *expr) {
  if (tw_is_index_choice(expr) && tw_op_is_comparison(expr->op))
    return is_in_inner_loop(search, expr);
  for (int i = 0; i < expr->args.count; i++)
    if (has_inner_turn(search, expr->args.at[i]))
      return true;
  return false;
}

/* Whether the choice belongs to the loop in question, and is worth the code. An index that is the
 * same throughout an inner loop is computed outside it, and tw_find_unpadded serves the outer
 * dimensions of padding. */
static bool is_wanted(const TurnSearch *search, const TwExpr *gap, bool is_in_index) {
  const TwFor *owner = &search->loops.at[search->outer_count - 1]->loop;
  if (!tw_expr_uses_var(gap, owner->var) || is_in_inner_loop(search, gap) ||
      !is_worth_cutting(search, search->outer_count - 1, gap))
    return false;
  if (owner->is_reduction && may_idle(search->stmt))
    return true;
  bool is_shared = false;
  for (int i = search->outer_count; i < search->loops.count; i++) {
    const TwFor *loop = &search->loops.at[i]->loop;
    if (loop->mark == TW_LOOP_VECTOR && tw_expr_uses_var(gap, loop->var))
      return true;
    is_shared |= loop->mark == TW_LOOP_VECTOR || is_worth_cutting(search, i, gap);
  }
  return is_in_index ? !is_shared : !has_inner_turn(search, search->value);
}

/* The least value of a slack in all the inner loops; NULL if it is not known outside them. */
static const TwExpr *find_least(const TurnSearch *search, const TwExpr *slack) {
  TwStmts inner = {.at = search->loops.at + search->outer_count,
                   .count = search->loops.count - search->outer_count};
  slack = tw_bound_over_loops(search->facts, slack, inner, false);
  return slack && tw_is_in_scope(search->facts, slack) ? tw_simplify(search->facts, slack) : NULL;
}

/* Adds slacks that are linear in the loop's variable, and together imply `slack`. */
static bool straighten(TwArena *arena, TwLinear slack, const TwVar *var, TurnSide *side) {
  slack = tw_slack_clear_quotient(arena, slack, var);
  int64_t step = 0;
  for (int i = 0; i < slack.terms.count; i++) {
    TwTerm term = slack.terms.at[i];
    if (!tw_expr_uses_var(term.atom, var))
      continue;
    if (term.atom->op == TW_OP_VAR) {
      step = term.factor;
      continue;
    }
    if (!tw_op_is(term.atom->op, TW_OPS_EXTREME) || side->steady.count > MOST_CONDITIONS)
      return false;
    bool needs_both = (term.atom->op == TW_OP_MIN) == (term.factor > 0);
    for (int j = 0; j < 2; j++) {
      const TwExpr *operand = term.atom->args.at[j];
      if ((needs_both || tw_expr_uses_var(operand, var)) &&
          !straighten(arena, tw_linear_replace(arena, slack, i, operand), var, side))
        return false;
    }
    return true;
  }
  if (!step) {
    tw_append(arena, &side->steady, slack);
    return true;
  }
  bool is_first = !side->step;
  side->moving = slack;
  side->step = step;
  return is_first;
}

static bool find_side(const TurnSearch *search, const TwExpr *slack, TurnSide *side) {
  const TwExpr *least = find_least(search, slack);
  return least && straighten(search->arena, tw_linear_from_expr(search->arena, least),
                             search->loops.at[search->outer_count - 1]->loop.var, side);
}

/* abs(x) is max(x, -x), whose gap is 2 * x. */
static const TwExpr *drop_common_factor(TwArena *arena, const TwExpr *gap) {
  TwLinear sum = tw_linear_from_expr(arena, gap);
  int64_t common = sum.constant;
  for (int i = 0; i < sum.terms.count; i++)
    common = tw_int_gcd(common, sum.terms.at[i].factor);
  if (common < 2)
    return gap;
  for (int i = 0; i < sum.terms.count; i++)
    sum.terms.at[i].factor /= common;
  sum.constant /= common;
  return tw_linear_to_expr(arena, sum);
}

static void add_turn(TurnSearch *search, const TwExpr *choice, bool is_in_index) {
  TwArena *arena = search->arena;
  const TwExpr *const *args = choice->args.at;
  const TwExpr *gap = tw_sub(arena, args[0], args[1]);
  if (!is_wanted(search, gap, is_in_index) || !tw_is_about_indices(choice))
    return;
  gap = drop_common_factor(arena, gap);
  /* A gap of 0 is on both sides of a minimum, on one of an inequality, and on neither of ==. */
  TwOp op = choice->op;
  bool is_equality = tw_op_is(op, TW_OPS_EQUALITY);
  int above = is_equality || op == TW_OP_GT || op == TW_OP_LE;
  int below = is_equality || op == TW_OP_LT || op == TW_OP_GE;
  TurnSide sides[2] = {0};
  if (!find_side(search, tw_offset(arena, gap, -above), &sides[0]) ||
      !find_side(search, tw_sub(arena, tw_int(arena, -below), gap), &sides[1]) || !sides[0].step ||
      !sides[1].step || (sides[0].step > 0) == (sides[1].step > 0))
    return;
  bool rises = sides[0].step > 0;
  Turn turn = {sides[rises], sides[!rises], tw_linear_to_expr(arena, sides[rises].moving)};
  if (tw_exprs_find(search->passed, turn.name) < 0)
    tw_append(arena, &search->turns, turn);
}

static bool contains(const TwExpr *expr, const TwExpr *part) {
  for (int i = 0; i < expr->args.count; i++)
    if (contains(expr->args.at[i], part))
      return true;
  return tw_expr_equal(expr, part);
}

/* The start of a shifted tile is a minimum too, but no border. */
static bool places_store(const TwStmt *stmt, const TwExpr *choice) {
  for (int i = 0; stmt->kind == TW_STMT_STORE && i < stmt->store.indices.count; i++)
    if (contains(stmt->store.indices.at[i], choice))
      return true;
  return false;
}

static void search_turns(TurnSearch *search, const TwExpr *expr, bool is_in_index) {
  is_in_index |= expr->type == TW_INDEX;
  if (tw_is_index_choice(expr) && !places_store(search->stmt, expr))
    add_turn(search, expr, is_in_index);
  for (int i = 0; i < expr->args.count; i++)
    search_turns(search, expr->args.at[i], is_in_index);
}

static void search_paddings(TurnSearch *search, const TwExpr *expr, bool is_in_index) {
  TwArena *arena = search->arena;
  const TwExpr *const *args = expr->args.at;
  if (expr->type == TW_INDEX)
    return;
  for (int i = 0; i < expr->args.count; i++)
    search_paddings(search, args[i], is_in_index);
  if (expr->op != TW_OP_SELECT || !tw_is_about_indices(args[0]) ||
      tw_expr_has_op(args[1], TW_OPS_MEMORY) == tw_expr_has_op(args[2], TW_OPS_MEMORY))
    return;
  const TwExpr *reads =
      tw_expr_has_op(args[1], TW_OPS_MEMORY) ? args[0] : tw_negate(arena, args[0]);
  TwExprs conditions = tw_operands(arena, reads, TW_OP_AND);
  for (int i = 0; i < conditions.count; i++) {
    TwLinear slack;
    const TwExpr *least = tw_linear_slack(arena, conditions.at[i], &slack)
                              ? find_least(search, tw_linear_to_expr(arena, slack))
                              : NULL;
    if (least)
      search->unpadded =
          tw_require(arena, search->unpadded,
                     tw_linear_to_condition(arena, tw_linear_from_expr(arena, least)));
  }
}

typedef void (*ValueSearch)(TurnSearch *search, const TwExpr *value, bool is_in_index);

/* Short tiles stay as they are, since each runs once in a row. */
static void search_values(TurnSearch *search, const TwStmt *stmt, ValueSearch visit) {
  if (!stmt || stmt->kind == TW_STMT_CALL ||
      (stmt->kind == TW_STMT_FOR && stmt->loop.is_short_vector))
    return;
  search->stmt = stmt;
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_LET) {
    search->value = stmt->kind == TW_STMT_LET ? stmt->let.value : stmt->store.value;
    visit(search, search->value, false);
  }
  TwStmts outer = search->loops;
  if (stmt->kind == TW_STMT_FOR)
    tw_append(search->arena, &search->loops, stmt);
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    search_values(search, stmt->block.at[i], visit);
  search_values(search, stmt->body, visit);
  if (stmt->kind == TW_STMT_IF)
    search_values(search, stmt->branch.otherwise, visit);
  search->loops = outer;
}

static bool are_near(TwArena *arena, const Turn *a, const Turn *b) {
  TwLinear distance = tw_linear_add(arena, a->before.moving, b->before.moving, -1);
  return distance.terms.count == 0 && ABS(distance.constant) <= MAX(-a->before.step, NEAR);
}

static const TwExpr *state_side(const TurnSearch *search, int count, bool is_after) {
  TwArena *arena = search->arena;
  const TwExpr *condition = NULL;
  for (int i = 0; i < count; i++) {
    const Turn *turn = &search->turns.at[i];
    TurnSide side = is_after ? turn->after : turn->before;
    condition = tw_require(arena, condition, tw_linear_to_condition(arena, side.moving));
    for (int j = 0; j < side.steady.count; j++)
      condition = tw_require(arena, condition, tw_linear_to_condition(arena, side.steady.at[j]));
  }
  return tw_simplify(search->facts, condition);
}

static void swap_turns(Turn *a, Turn *b) {
  Turn held = *a;
  *a = *b;
  *b = held;
}

bool tw_find_border(TwFacts *facts, TwStmts loops, const TwStmt *stmt, TwExprs passed,
                    TwBorder *border) {
  TwArena *arena = tw_facts_get_arena(facts);
  TurnSearch search = {facts, arena, loops, loops.count, .passed = passed};
  search_values(&search, stmt, search_turns);
  if (search.turns.count == 0)
    return false;
  /* The last border comes first, so that the code for the first one need not allow for it. */
  Turn *turns = search.turns.at;
  for (int i = 1; i < search.turns.count; i++)
    if (tw_facts_prove_le(facts, turns[0].name, turns[i].name) ||
        turns[i].before.moving.terms.count > turns[0].before.moving.terms.count)
      swap_turns(&turns[0], &turns[i]);
  int count = 1;
  *border = (TwBorder){0};
  for (int member = 0; member < count; member++) {
    tw_append(arena, &border->names, turns[member].name);
    for (int i = count; i < search.turns.count; i++)
      if (are_near(arena, &turns[member], &turns[i]))
        swap_turns(&turns[count++], &turns[i]);
  }
  border->before = state_side(&search, count, false);
  border->after = state_side(&search, count, true);
  return true;
}

const TwExpr *tw_find_unpadded(TwFacts *facts, const TwStmt *stmt) {
  TurnSearch search = {.facts = facts, .arena = tw_facts_get_arena(facts)};
  search_values(&search, stmt, search_paddings);
  const TwExpr *condition = tw_simplify(facts, search.unpadded);
  return condition && condition->op != TW_OP_CONST ? condition : NULL;
}
