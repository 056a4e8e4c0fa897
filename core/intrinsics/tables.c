/* The passes on constant tables. */
#include "core/intrinsics/select.h"
#include "core/ir/attributes.h"
#include "core/ir/equal.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  const TwFunc *func;
  int64_t limit;
  TwTensors used;
} Tables;

/* Halves the range from `begin` to `end` at each select, and merges equal neighbours. */
static const TwExpr *choose(TwArena *arena, const TwTensor *table, const TwExpr *offset,
                            int64_t begin, int64_t end) {
  if (end - begin == 1)
    return tw_const(arena, table->type, tw_value_load(table->type, table->data, begin));
  int64_t middle = begin + (end - begin) / 2;
  int64_t known;
  if (tw_expr_is_int(offset, &known))
    return known < middle ? choose(arena, table, offset, begin, middle)
                          : choose(arena, table, offset, middle, end);
  const TwExpr *low = choose(arena, table, offset, begin, middle);
  const TwExpr *high = choose(arena, table, offset, middle, end);
  if (tw_expr_equal(low, high))
    return low;
  return tw_select(arena, tw_binary(arena, TW_OP_LT, offset, tw_int(arena, middle)), low, high);
}

static const TwExpr *inline_load(const TwExpr *expr, void *data) {
  const Tables *tables = data;
  TwArena *arena = tables->arena;
  if (expr->op != TW_OP_LOAD || expr->tensor->kind != TW_TENSOR_CONSTANT)
    return expr;
  const TwTensor *table = expr->tensor;
  int64_t count = tw_table_count(table);
  if (count == 0 || count > tables->limit || tw_func_takes_tensor(tables->func, table))
    return expr;
  const TwExpr *offset = tw_int(arena, 0);
  for (int d = 0; d < expr->args.count; d++)
    offset = tw_add(arena, tw_mul(arena, offset, table->shape.at[d]), expr->args.at[d]);
  return choose(arena, table, offset, 0, count);
}

static void use(Tables *tables, const TwTensor *tensor) {
  if (tensor->kind == TW_TENSOR_CONSTANT && !tw_func_takes_tensor(tables->func, tensor))
    tw_tensors_add(tables->arena, &tables->used, tensor);
}

static bool use_in_stmt(const TwStmt *stmt, void *data) {
  if (stmt->kind == TW_STMT_PREFETCH)
    use(data, stmt->store.buffer);
  if (stmt->kind != TW_STMT_CALL)
    return true;
  TwTensors own = stmt->call.intrinsic->description->constants;
  for (int i = 0; i < stmt->call.operands.count; i++)
    use(data, stmt->call.operands.at[i].buffer);
  for (int i = 0; i < own.count; i++)
    use(data, own.at[i]);
  return true;
}

static bool use_in_expr(const TwExpr *expr, void *data) {
  if (expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS)
    use(data, expr->tensor);
  return true;
}

/* `known`, then the other tables that the function uses and does not take as parameters. */
static TwTensors list_tables(TwArena *arena, const TwFunc *func, TwTensors known) {
  Tables tables = {arena, func, .used = known};
  tw_stmt_visit(func->body, &(TwVisitor){use_in_stmt, .enter_expr = use_in_expr, .data = &tables});
  return tables.used;
}

const TwFunc *tw_inline_constants(TwArena *arena, const TwFunc *func, int64_t limit) {
  Tables tables = {.arena = arena, .func = func, .limit = limit};
  TwFunc *result = tw_func_copy(arena, func);
  result->body =
      tw_stmt_rewrite(func->body, &(TwRewriter){arena, .after_expr = inline_load, .data = &tables});
  result->constants = list_tables(arena, result, (TwTensors){0});
  return result;
}

const TwFunc *tw_hoist_constants(TwArena *arena, const TwFunc *func) {
  TwTensors tables = list_tables(arena, func, func->constants);
  TwFunc *result = tw_func_copy(arena, func);
  result->constants = (TwTensors){0};
  result->params = (TwParams){0};
  for (int i = 0; i <= func->params.count; i++) {
    bool is_end = i == func->params.count;
    const TwTensor *tensor = is_end ? NULL : func->params.at[i].tensor;
    if (is_end || (tensor && tensor->kind == TW_TENSOR_OUTPUT && !tensor->home)) {
      for (int t = 0; t < tables.count; t++)
        tw_append(arena, &result->params, (TwParam){.tensor = tables.at[t]});
      tables.count = 0;
    }
    if (!is_end)
      tw_append(arena, &result->params, func->params.at[i]);
  }
  return result;
}
