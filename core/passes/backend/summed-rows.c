/* An access sweeps a row if the loops around it take its last index through each column once, and
 * change none of the others: `P[i, 8 * a + b]` does for a < 4 and b < 8, if P has 32 columns. Every
 * store that does not add must sweep a row, and so must every load. What such a load is added to
 * must be one element, or a row of which all this holds again, as after a second `rfactor`. */
#include "core/passes/backend/summed-rows.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"

enum { MOST_MERGES = 4 };

typedef struct {
  TwArena *arena;
  const TwStmt *body;
  const TwTensor *buffer;
  int merges;
  TwStmts around; /* the statement being visited, after those that hold it */
  bool is_refuted;
} RowSurvey;

const TwExpr *tw_find_update_term(TwArena *arena, const TwStmt *store, TwOp op) {
  if (store->kind != TW_STMT_STORE || store->store.value->op != op)
    return NULL;
  const TwExpr *const *args = store->store.value->args.at;
  return tw_expr_equal(args[0], tw_store_get_target(arena, store)) ? args[1] : NULL;
}

static bool get_extent(const TwStmt *stmt, int64_t *extent) {
  return stmt->kind == TW_STMT_FOR && tw_expr_equals_int(stmt->loop.begin, 0) &&
         tw_expr_is_int(stmt->loop.end, extent);
}

static bool any_uses(TwExprs exprs, int count, TwVars vars) {
  for (int i = 0; i < count; i++)
    if (tw_expr_uses_any(exprs.at[i], vars))
      return true;
  return false;
}

/* The outermost of the loops that sweep a row, whose variables go in `vars`; or NULL. */
static const TwStmt *find_sweep(const RowSurvey *survey, TwExprs indices, TwVars *vars) {
  TwArena *arena = survey->arena;
  TwLinear column = tw_linear_from_expr(arena, indices.at[indices.count - 1]);
  int outermost = survey->around.count;
  int64_t covered = 1;
  for (int i = survey->around.count - 1; i >= 0;) {
    const TwStmt *loop = survey->around.at[i];
    int64_t extent = 0;
    bool is_next = get_extent(loop, &extent) && extent > 1 &&
                   tw_linear_factor_of(column, tw_var(arena, loop->loop.var)) == covered;
    if (is_next && !__builtin_mul_overflow(covered, extent, &covered)) {
      tw_append(arena, vars, loop->loop.var);
      outermost = MIN(outermost, i);
      i = survey->around.count;
    }
    i--;
  }
  if (vars->count == 0 || vars->count != column.terms.count || column.constant != 0 ||
      !tw_expr_equals_int(survey->buffer->shape.at[indices.count - 1], covered) ||
      any_uses(indices, indices.count - 1, *vars))
    return NULL;
  for (int i = outermost; i < survey->around.count - 1; i++) {
    const TwStmt *stmt = survey->around.at[i];
    if (stmt->kind == TW_STMT_FOR ? any_uses(TW_EXPRS(stmt->loop.begin, stmt->loop.end), 2, *vars)
                                  : stmt->kind != TW_STMT_BLOCK)
      return NULL;
  }
  return survey->around.at[outermost];
}

static bool is_only_summed(RowSurvey survey);

static bool sums_a_row(const RowSurvey *survey, const TwStmt *store, const TwExpr *load) {
  TwVars vars = {0};
  const TwStmt *sweep = find_sweep(survey, load->args, &vars);
  TwStmts stores = sweep ? tw_stmt_list(survey->arena, sweep, TW_STMT_STORE) : (TwStmts){0};
  for (int i = 0; i < stores.count; i++)
    if (stores.at[i]->store.buffer == survey->buffer)
      return false;
  TwExprs target = store->store.indices;
  if (!sweep || any_uses(target, target.count - 1, vars))
    return false;
  if (!any_uses(target, target.count, vars))
    return stores.count == 1;
  return is_only_summed(
      (RowSurvey){survey->arena, survey->body, store->store.buffer, .merges = survey->merges + 1});
}

static bool find_other_use(const TwExpr *expr, void *data) {
  RowSurvey *survey = data;
  survey->is_refuted |=
      (expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS) && expr->tensor == survey->buffer;
  return !survey->is_refuted;
}

static void survey_store(RowSurvey *survey, const TwStmt *store) {
  const TwExpr *term = tw_find_update_term(survey->arena, store, TW_OP_ADD);
  TwVisitor visitor = {.enter_expr = find_other_use, .data = survey};
  for (int i = 0; i < store->store.indices.count; i++)
    tw_expr_visit(store->store.indices.at[i], &visitor);
  if (store->store.buffer == survey->buffer && !term)
    survey->is_refuted |= !find_sweep(survey, store->store.indices, &(TwVars){0});
  if (term && term->op == TW_OP_LOAD && term->tensor == survey->buffer)
    survey->is_refuted |= !sums_a_row(survey, store, term);
  else
    tw_expr_visit(term ? term : store->store.value, &visitor);
}

static bool enter_stmt(const TwStmt *stmt, void *data) {
  RowSurvey *survey = data;
  tw_append(survey->arena, &survey->around, stmt);
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++)
    survey->is_refuted |= stmt->call.operands.at[i].buffer == survey->buffer;
  if (stmt->kind == TW_STMT_STORE)
    survey_store(survey, stmt);
  bool goes_on = stmt->kind != TW_STMT_STORE && !survey->is_refuted;
  survey->around.count -= !goes_on;
  return goes_on;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  RowSurvey *survey = data;
  survey->around.count--;
}

static bool is_only_summed(RowSurvey survey) {
  if (survey.buffer->kind != TW_TENSOR_SCRATCH || survey.buffer->shape.count == 0 ||
      survey.merges > MOST_MERGES)
    return false;
  tw_stmt_visit(survey.body, &(TwVisitor){enter_stmt, leave_stmt, find_other_use, .data = &survey});
  return !survey.is_refuted;
}

bool tw_rows_are_only_summed(TwArena *arena, const TwStmt *body, const TwTensor *buffer) {
  return is_only_summed((RowSurvey){arena, body, .buffer = buffer});
}
