#include "core/passes/backend/phases.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/passes/backend/fused.h"

enum { MOST_ROWS = 8 };

typedef struct {
  TwFacts *facts;
  const TwVar *var;
  int64_t rows; /* 0 until a remainder is found that chooses one */
} RowSearch;

static bool find_remainder(const TwExpr *expr, void *data) {
  RowSearch *search = data;
  int64_t divisor = 0, step = 0;
  if (tw_is_division_by_constant(expr, &divisor) && !tw_is_quotient(expr) && divisor <= MOST_ROWS &&
      tw_linear_isolate(tw_facts_get_arena(search->facts), expr->args.at[0], search->var, &step,
                        NULL) &&
      step % divisor != 0)
    search->rows = divisor;
  return !search->rows && expr->type == TW_INDEX;
}

static int64_t count_rows(RowSearch search, TwExprs indices) {
  for (int i = 0; i < indices.count - 1; i++)
    tw_expr_visit(indices.at[i], &(TwVisitor){.enter_expr = find_remainder, .data = &search});
  return search.rows;
}

static void search_access(RowSearch *search, const TwTensor *tensor, TwExprs indices) {
  if (!search->rows && count_rows(*search, indices))
    search->rows = count_rows(*search, tw_undo_fuses(search->facts, tensor, indices));
}

static bool search_load(const TwExpr *expr, void *search) {
  if (expr->op == TW_OP_LOAD && expr->lanes == 1)
    search_access(search, expr->tensor, expr->args);
  return expr->type != TW_INDEX;
}

static bool search_store(const TwStmt *stmt, void *search) {
  if (stmt->kind == TW_STMT_STORE && stmt->store.value->lanes == 1)
    search_access(search, stmt->store.buffer, stmt->store.indices);
  return true;
}

const TwStmt *tw_separate_phases(TwFacts *facts, const TwStmt *loop) {
  TwArena *arena = tw_facts_get_arena(facts);
  RowSearch search = {facts, .var = loop->loop.var};
  tw_stmt_visit(loop->body, &(TwVisitor){search_store, .enter_expr = search_load, .data = &search});
  int64_t extent = 0, rows = search.rows;
  if (!rows || !tw_linear_difference(arena, loop->loop.end, loop->loop.begin, &extent) ||
      extent % rows != 0 || extent <= rows)
    return NULL;
  TwStmts phases = {0};
  for (int64_t phase = 0; phase < rows; phase++) {
    TwFor part = {tw_var_new(arena, search.var->name, TW_INDEX), tw_int(arena, 0),
                  tw_int(arena, extent / rows), TW_LOOP_VECTOR, .bound = extent / rows};
    const TwExpr *lane = tw_offset(arena, tw_scale(arena, tw_var(arena, part.var), rows), phase);
    const TwStmt *body =
        tw_stmt_replace(arena, loop->body, search.var, tw_add(arena, loop->loop.begin, lane));
    tw_append(arena, &phases, tw_simplify_stmt(facts, tw_for(arena, loop->origin, part, body)));
  }
  return tw_block(arena, phases);
}
