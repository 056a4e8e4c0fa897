#include "core/passes/backend/blends.h"

#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/passes/backend/fused.h"

enum {
  MOST_BLENDED_LOADS = 6,
  LONGEST_STEP = 4,
  LARGEST_REPEATED_VALUE = 8,   /* nodes */
  FEWEST_VECTORS_IN_PERIOD = 4, /* with fewer, too many would fall back on scalars */
};

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  const TwFor *loop;
  int loads;               /* in the blend being made */
  const TwExpr *condition; /* for one period */
  bool follows_test;       /* one that has been straightened */
} Blender;

typedef struct {
  const TwExpr *old;
  const TwExpr *new;
} Exchange;

static const TwExpr *exchange(const TwExpr *expr, void *data) {
  const Exchange *pair = data;
  return tw_expr_equal(expr, pair->old) ? pair->new : NULL;
}

/* The innermost choice between indices that differs between the lanes, or NULL. */
static const TwExpr *find_choice(const TwExpr *expr, const TwVar *var) {
  for (int i = 0; i < expr->args.count; i++) {
    const TwExpr *inner = find_choice(expr->args.at[i], var);
    if (inner)
      return inner;
  }
  return tw_op_is(expr->op, TW_OPS_EXTREME | TW_OPS_CHOICE) && tw_expr_uses_var(expr, var) ? expr
                                                                                           : NULL;
}

static const TwExpr *restate_as_select(TwArena *arena, const TwExpr *choice) {
  const TwExpr *a = choice->args.at[0];
  if (choice->op == TW_OP_SELECT)
    return choice;
  const TwExpr *b = choice->args.at[1];
  return tw_select(arena, tw_binary(arena, choice->op == TW_OP_MIN ? TW_OP_GT : TW_OP_LT, a, b), b,
                   a);
}

static const TwExpr *join_sides(const Blender *blender, const TwExpr *test, const TwExpr *yes,
                                const TwExpr *no) {
  TwArena *arena = blender->arena;
  TwLinear slack;
  if (tw_linear_slack(arena, test, &slack))
    test = tw_linear_to_condition(arena, tw_slack_clear_quotient(arena, slack, blender->loop->var));
  return tw_select(arena, test, yes, no);
}

/* Whether a remainder by a size would still be taken in each lane. */
static bool has_long_division(const TwExpr *expr, const TwVar *var) {
  for (int i = 0; i < expr->args.count; i++)
    if (has_long_division(expr->args.at[i], var))
      return true;
  return expr->op == TW_OP_MOD && expr->args.at[1]->op != TW_OP_CONST &&
         tw_expr_uses_var(expr, var);
}

/* NULL if it would take too many loads, or they would be no plainer. */
static const TwExpr *blend(Blender *blender, const TwExpr *load) {
  TwArena *arena = blender->arena;
  const TwExpr *choice = find_choice(load, blender->loop->var);
  if (!choice)
    return ++blender->loads > MOST_BLENDED_LOADS || has_long_division(load, blender->loop->var)
               ? NULL
               : load;
  if (!tw_is_about_indices(choice))
    return NULL;
  const TwExpr *const *parts = restate_as_select(arena, choice)->args.at;
  const TwExpr *sides[2];
  for (int i = 0; i < 2; i++) {
    Exchange pair = {choice, parts[1 + i]};
    int depth = tw_facts_depth(blender->facts);
    tw_facts_assume(blender->facts, i == 0 ? parts[0] : tw_negate(arena, parts[0]));
    sides[i] = tw_expr_rewrite(load, &(TwRewriter){arena, .before_expr = exchange, .data = &pair});
    sides[i] = blend(blender, tw_simplify(blender->facts, sides[i]));
    tw_facts_drop_to(blender->facts, depth);
    if (!sides[i])
      return NULL;
  }
  return join_sides(blender, parts[0], sides[0], sides[1]);
}

/* The part of a test that is the same in all lanes can guard a load, if it has its own select. */
static const TwExpr *separate_steady_test(const Blender *blender, const TwExpr *select) {
  TwArena *arena = blender->arena;
  const TwExpr *const *args = select->args.at;
  TwOp op = args[0]->op;
  const TwExpr *padding = args[op == TW_OP_AND ? 2 : 1];
  if ((op != TW_OP_AND && op != TW_OP_OR) || !tw_is_about_indices(args[0]) ||
      tw_expr_count_nodes(padding, LARGEST_REPEATED_VALUE) > LARGEST_REPEATED_VALUE)
    return select;
  TwExprs tests = tw_operands(arena, args[0], op);
  TwExprs groups[2] = {0};
  for (int i = 0; i < tests.count; i++)
    tw_append(arena, &groups[tw_expr_uses_var(tests.at[i], blender->loop->var)], tests.at[i]);
  if (groups[0].count == 0 || groups[1].count == 0)
    return select;
  const TwExpr *inner = tw_select(arena, tw_join_operands(arena, groups[1], op), args[1], args[2]);
  return tw_select(arena, tw_join_operands(arena, groups[0], op), op == TW_OP_AND ? inner : padding,
                   op == TW_OP_AND ? padding : inner);
}

static const TwExpr *blend_expr(const TwExpr *expr, void *data) {
  Blender *blender = data;
  if (expr->op == TW_OP_SELECT && expr->type != TW_INDEX)
    return separate_steady_test(blender, expr);
  blender->loads = 0;
  const TwExpr *blended = expr->op == TW_OP_LOAD ? blend(blender, expr) : NULL;
  return blended ? blended : expr;
}

static const TwStmt *blend_stmt(TwFacts *facts, const TwStmt *stmt, void *data) {
  if (stmt->kind != TW_STMT_STORE)
    return tw_rewrite_children(facts, stmt, blend_stmt, data);
  return tw_stmt_rewrite_exprs(
      stmt, &(TwRewriter){tw_facts_get_arena(facts), .after_expr = blend_expr, .data = data});
}

const TwStmt *tw_blend_loads(TwFacts *facts, const TwStmt *loop) {
  Blender blender = {.facts = facts, .arena = tw_facts_get_arena(facts), .loop = &loop->loop};
  return blend_stmt(facts, loop, &blender);
}

static const TwExpr *straighten_division(const TwExpr *expr, void *data) {
  Blender *blender = data;
  TwArena *arena = blender->arena;
  const TwFor *loop = blender->loop;
  if (!tw_op_is(expr->op, TW_OPS_DIVISION) || !tw_is_about_indices(expr))
    return expr;
  const TwExpr *period = expr->args.at[1];
  int64_t step = 0;
  int64_t extent = 0;
  if (!tw_linear_isolate(arena, expr->args.at[0], loop->var, &step, NULL) || step == 0 ||
      ABS(step) > LONGEST_STEP || !tw_linear_difference(arena, loop->end, loop->begin, &extent))
    return expr;
  const TwExpr *first =
      tw_linear_normalize(arena, tw_expr_replace(arena, expr->args.at[0], loop->var, loop->begin));
  const TwExpr *phase = tw_binary(arena, TW_OP_MOD, first, period);
  const TwExpr *last = tw_offset(arena, phase, step * (extent - 1));
  const TwExpr *fits = step > 0 ? tw_binary(arena, TW_OP_LT, last, period)
                                : tw_binary(arena, TW_OP_GE, last, tw_int(arena, 0));
  bool is_short =
      period->op == TW_OP_CONST && period->value.i < FEWEST_VECTORS_IN_PERIOD * ABS(step) * extent;
  if (!tw_is_in_scope(blender->facts, phase) || (is_short && !tw_facts_prove(blender->facts, fits)))
    return expr;
  blender->condition = tw_require(arena, blender->condition, fits);
  if (tw_is_quotient(expr))
    return tw_binary(arena, TW_OP_DIV, first, period);
  return tw_add(arena, phase,
                tw_scale(arena, tw_sub(arena, tw_var(arena, loop->var), loop->begin), step));
}

/* An access that flattening makes linear needs no condition, unless a test may guard it. */
static TwExprs straighten_indices(Blender *blender, const TwTensor *tensor, TwExprs indices) {
  TwArena *arena = blender->arena;
  TwExprs joined = blender->follows_test ? indices : tw_undo_fuses(blender->facts, tensor, indices);
  int64_t step = 0;
  for (int i = 0; i < joined.count; i++)
    if (tw_expr_has_op(joined.at[i], TW_OPS_DIVISION) && tw_is_about_indices(joined.at[i]) &&
        !tw_linear_isolate(arena, joined.at[i], blender->loop->var, &step, NULL))
      return tw_exprs_rewrite(
          indices, &(TwRewriter){arena, .after_expr = straighten_division, .data = blender});
  return indices;
}

static const TwExpr *straighten_expr(const TwExpr *expr, void *data) {
  Blender *blender = data;
  if (tw_op_is_comparison(expr->op) && tw_is_about_indices(expr)) {
    const TwExpr *test = tw_expr_rewrite(
        expr, &(TwRewriter){blender->arena, .after_expr = straighten_division, .data = blender});
    blender->follows_test |= test != expr;
    return test;
  }
  if (expr->op != TW_OP_LOAD)
    return expr;
  return tw_expr_with_args(blender->arena, expr,
                           straighten_indices(blender, expr->tensor, expr->args));
}

static const TwStmt *straighten_store(const TwStmt *stmt, void *data) {
  Blender *blender = data;
  if (stmt->kind != TW_STMT_STORE)
    return stmt;
  return tw_store(blender->arena, stmt->origin, stmt->store.buffer,
                  straighten_indices(blender, stmt->store.buffer, stmt->store.indices),
                  stmt->store.value, NULL);
}

const TwStmt *tw_keep_to_one_period(TwFacts *facts, const TwStmt *loop, const TwExpr **condition) {
  Blender blender = {.facts = facts, .arena = tw_facts_get_arena(facts), .loop = &loop->loop};
  const TwStmt *straight =
      tw_stmt_rewrite(loop, &(TwRewriter){blender.arena, .after_stmt = straighten_store,
                                          .after_expr = straighten_expr, .data = &blender});
  *condition = tw_simplify(facts, blender.condition);
  if (*condition && !tw_expr_equals_int(*condition, 0))
    return straight;
  *condition = NULL;
  return loop;
}
