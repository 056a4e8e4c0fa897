#include "core/analysis/scoped.h"

#include "core/analysis/linear.h"

enum { LARGEST_REGISTER_TILE = 1024 };

/* An index that is a narrow integer of any origin has that type's range. */
static void enter(TwFacts *facts, const TwStmt *stmt) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *value = stmt->kind == TW_STMT_LET ? stmt->let.value : NULL;
  tw_facts_enter(facts, stmt);
  if (!value || value->op != TW_OP_CAST || value->type != TW_INDEX || value->lanes > 1 ||
      tw_facts_knows_var(facts, stmt->let.var))
    return;
  TwType type = value->args.at[0]->type;
  if (tw_type_is_integer(type) && tw_type_size(type) <= 4)
    tw_facts_enter_loop(facts, stmt->let.var, tw_int(arena, tw_type_lowest(type).i),
                        tw_int(arena, tw_type_highest(type).i + 1));
}

const TwStmt *tw_rewrite_children(TwFacts *facts, const TwStmt *stmt, TwScopedRewrite rewrite,
                                  void *data) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (stmt->kind == TW_STMT_BLOCK) {
    TwStmts items = tw_list_copy(arena, stmt->block);
    for (int i = 0; i < items.count; i++)
      items.at[i] = rewrite(facts, items.at[i], data);
    return tw_block(arena, items);
  }
  if (!stmt->body)
    return stmt;
  int depth = tw_facts_depth(facts);
  enter(facts, stmt);
  int inner_depth = tw_facts_depth(facts);
  const TwStmt *body = rewrite(facts, stmt->body, data);
  g_assert(tw_facts_depth(facts) == inner_depth); /* a rewrite drops what it assumes */
  tw_facts_drop_to(facts, depth);
  if (stmt->kind != TW_STMT_IF || !stmt->branch.otherwise)
    return tw_stmt_with_body(arena, stmt, body);
  tw_facts_assume(facts, tw_negate(arena, stmt->branch.test));
  const TwStmt *otherwise = rewrite(facts, stmt->branch.otherwise, data);
  tw_facts_drop_to(facts, depth);
  return tw_if(arena, stmt->origin, stmt->branch.test, body, otherwise);
}

const TwExpr *tw_operand_get_guard(TwArena *arena, const TwExpr *expr, int index) {
  if (index == 0 || !tw_op_is(expr->op, TW_OPS_LAZY))
    return NULL;
  const TwExpr *test = expr->args.at[0];
  if (test->op == TW_OP_BROADCAST && expr->op == TW_OP_SELECT)
    test = test->args.at[0];
  if (test->lanes > 1)
    return NULL;
  return expr->op == TW_OP_OR || index == 2 ? tw_negate(arena, test) : test;
}

bool tw_is_in_scope(const TwFacts *facts, const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (!tw_is_in_scope(facts, expr->args.at[i]))
      return false;
  return expr->op != TW_OP_VAR || tw_facts_knows_var(facts, expr->var);
}

bool tw_fits_registers(const TwTensor *buffer) {
  int64_t size = 1;
  for (int i = 0; i < buffer->shape.count; i++) {
    int64_t extent = 0;
    if (!tw_expr_is_int(buffer->shape.at[i], &extent) ||
        extent > LARGEST_REGISTER_TILE / MAX(size, 1))
      return false;
    size *= extent;
  }
  return true;
}

const char *tw_loop_get_name(TwArena *arena, const TwStmt *loop) {
  const char *name = loop->origin.loop ? loop->origin.loop : loop->loop.var->name;
  return loop->origin.stage ? tw_arena_printf(arena, "%s.%s", loop->origin.stage, name) : name;
}

const TwStmt *tw_loop_make_serial(TwArena *arena, const TwStmt *loop) {
  TwFor serial = loop->loop;
  serial.mark = TW_LOOP_SERIAL;
  return tw_for(arena, loop->origin, serial, loop->body);
}
