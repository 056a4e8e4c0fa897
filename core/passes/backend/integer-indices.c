#include "core/passes/backend/integer-indices.h"

#include "core/ir/walk.h"

#include <math.h>

/* What the language takes a size or an axis to stay within. */
#define LARGEST_VARIABLE 0x1p38
#define LARGEST_INDEX 0x1p61

typedef struct {
  TwArena *arena;
  TwVars locals; /* of the statement's own LETs */
  TwStmts lets;  /* for the scalars; they have no bodies yet */
} Retyping;

static double find_magnitude(const TwExpr *expr) {
  if (expr->args.count == 0)
    return expr->op == TW_OP_CONST ? fabs((double)expr->value.i) : LARGEST_VARIABLE;
  int last = expr->args.count - 1;
  double a = find_magnitude(expr->args.at[MAX(last - 1, 0)]);
  double b = last > 0 ? find_magnitude(expr->args.at[last]) : a;
  if (expr->op == TW_OP_MUL)
    return a * b;
  return expr->op == TW_OP_ADD || expr->op == TW_OP_SUB ? a + b : MAX(a, b);
}

static bool is_cast_index(const TwExpr *expr) {
  return expr->op == TW_OP_CAST && expr->type == TW_I64 && expr->args.at[0]->type == TW_INDEX &&
         tw_is_about_indices(expr->args.at[0]);
}

/* The index that an i64 equals, or NULL. */
static const TwExpr *find_index(Retyping *retyping, const TwExpr *expr) {
  TwArena *arena = retyping->arena;
  if (expr->op == TW_OP_CONST)
    return tw_int(arena, expr->value.i);
  if (is_cast_index(expr))
    return expr->args.at[0];
  const TwExpr *scalar = expr->op == TW_OP_CAST ? expr->args.at[0] : expr;
  if (scalar->op != TW_OP_VAR || !tw_type_is_integer(scalar->type) ||
      tw_type_size(scalar->type) > 4 || tw_expr_uses_any(scalar, retyping->locals))
    return NULL;
  const TwExpr *value = tw_cast(arena, TW_INDEX, scalar);
  for (int i = 0; i < retyping->lets.count; i++)
    if (tw_expr_equal(retyping->lets.at[i]->let.value, value))
      return tw_var(arena, retyping->lets.at[i]->let.var);
  const TwVar *var =
      tw_var_new(arena, tw_arena_printf(arena, "%s_index", scalar->var->name), TW_INDEX);
  tw_append(arena, &retyping->lets, tw_let(arena, (TwOrigin){0}, var, value, NULL));
  return tw_var(arena, var);
}

static const TwExpr *retype(const TwExpr *expr, void *data) {
  Retyping *retyping = data;
  TwArena *arena = retyping->arena;
  const TwExpr *const *args = expr->args.at;
  if (expr->op == TW_OP_CAST && expr->type == TW_INDEX && is_cast_index(args[0]))
    return args[0]->args.at[0];
  int first = expr->op == TW_OP_SELECT;
  bool is_known = first ? tw_is_about_indices(args[0])
                        : tw_op_is(expr->op, TW_OPS_ARITHMETIC | TW_OPS_DIVISION | TW_OPS_EXTREME |
                                                 TW_OPS_COMPARISON);
  if (expr->op == TW_OP_ABS && is_cast_index(args[0])) {
    const TwExpr *index = args[0]->args.at[0];
    return tw_cast(arena, TW_I64, tw_max(arena, index, tw_unary(arena, TW_OP_NEG, index)));
  }
  if (!is_known || expr->args.count != first + 2 ||
      (!is_cast_index(args[first]) && !is_cast_index(args[first + 1])))
    return expr;
  const TwExpr *a = find_index(retyping, args[first]);
  const TwExpr *b = find_index(retyping, args[first + 1]);
  if (!a || !b)
    return expr;
  const TwExpr *index = first ? tw_select(arena, args[0], a, b) : tw_binary(arena, expr->op, a, b);
  return find_magnitude(index) < LARGEST_INDEX ? tw_cast(arena, expr->type, index) : expr;
}

const TwStmt *tw_make_integers_indices(TwArena *arena, const TwStmt *stmt) {
  Retyping retyping = {.arena = arena};
  TwStmts own = tw_stmt_list(arena, stmt, TW_STMT_LET);
  for (int i = 0; i < own.count; i++)
    tw_append(arena, &retyping.locals, own.at[i]->let.var);
  stmt = tw_stmt_rewrite(stmt, &(TwRewriter){arena, .after_expr = retype, .data = &retyping});
  for (int i = 0; i < retyping.lets.count; i++)
    stmt = tw_stmt_with_body(arena, retyping.lets.at[i], stmt);
  return stmt;
}
