#include "core/device/needs.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/intrinsics/view.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"

static const TwExpr *find_value(const TwCall *call, const TwVar *var) {
  const TwKernel *description = call->intrinsic->description;
  for (int i = 0; i < description->sizes.count; i++)
    if (description->sizes.at[i] == var)
      return call->sizes.at[i];
  int scalar = 0;
  for (int i = 0; description->inputs.at[i].var != var; i++)
    scalar += description->inputs.at[i].var != NULL;
  return call->scalars.at[scalar];
}

static const TwExpr *find_argument(TwArena *arena, const TwCall *call, TwFormalArgument formal) {
  if (formal.kind == TW_ARGUMENT_VALUE)
    return find_value(call, formal.var);
  const TwOperand *view = tw_call_find_operand(call, formal.operand);
  if (formal.kind == TW_ARGUMENT_STRIDE)
    return tw_view_get_stride(arena, view, formal.dimension);
  if (formal.kind == TW_ARGUMENT_OFFSET)
    return tw_view_get_offset(arena, view);
  TwExprs element = tw_list_copy(arena, view->origin);
  for (int i = 0; formal.kind == TW_ARGUMENT_BASE && i < element.count; i++)
    element.at[i] = tw_int(arena, 0);
  return tw_address(arena, view->buffer, element);
}

static bool may_fault(const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (may_fault(expr->args.at[i]))
      return true;
  bool divides = expr->type == TW_INDEX && (expr->op == TW_OP_DIV || expr->op == TW_OP_MOD);
  return expr->op == TW_OP_LOAD || (divides && expr->args.at[1]->op != TW_OP_CONST);
}

/* A device may reject a size that no call would have, such as that of a tile past the end. */
static void add_conditions(TwFacts *facts, const TwCall *call, const TwVar *size,
                           TwStateNeed *need) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwKernel *description = call->intrinsic->description;
  TwExprs wanted = description->assumptions;
  for (int least = 0; least <= 1; least++)
    tw_append(arena, &wanted,
              tw_binary(arena, TW_OP_LE, tw_int(arena, least), tw_var(arena, size)));
  for (int i = 0; i < wanted.count; i++) {
    const TwExpr *condition =
        tw_expr_substitute(arena, wanted.at[i], description->sizes, call->sizes);
    if (tw_expr_uses_var(wanted.at[i], size) && tw_facts_prove(facts, condition))
      tw_append(arena, &need->conditions, condition);
  }
}

static const TwStateNeed *build_need(TwFacts *facts, const TwStmt *stmt, const TwStateSetup *text) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwStateNeed *need = tw_new(arena, TwStateNeed);
  TwStmt *setup = tw_new(arena, TwStmt);
  *setup = (TwStmt){TW_STMT_SETUP, stmt->origin, .setup = {stmt->call.impl, .text = text}};
  setup->origin.loop = NULL;
  for (int i = 0; i < text->arguments.count; i++) {
    TwFormalArgument formal = text->arguments.at[i];
    const TwExpr *argument = find_argument(arena, &stmt->call, formal);
    /* It may only seem to depend on a loop. */
    if (argument->type == TW_INDEX && tw_is_about_indices(argument) &&
        !tw_has_product_of_variables(argument))
      argument = tw_simplify(facts, argument);
    tw_append(arena, &setup->setup.arguments, argument);
    need->is_fragile |= formal.kind == TW_ARGUMENT_POINTER || may_fault(argument);
    if (formal.kind == TW_ARGUMENT_VALUE && formal.var->type == TW_INDEX)
      add_conditions(facts, &stmt->call, formal.var, need);
  }
  need->setup = setup;
  need->values = tw_setup_list_values(arena, setup);
  return need;
}

const TwStateNeed *tw_find_need(TwFacts *facts, const TwStmt *stmt, const char *state) {
  const TwImpl *impl = stmt->kind == TW_STMT_CALL ? stmt->call.impl : NULL;
  for (int i = 0; impl && i < impl->setups.count; i++)
    if (g_str_equal(impl->setups.at[i].state, state) &&
        tw_call_needs_setup(&stmt->call, &impl->setups.at[i]))
      return build_need(facts, stmt, &impl->setups.at[i]);
  return NULL;
}

static bool are_equal(TwFacts *facts, const TwExpr *a, const TwExpr *b) {
  if (tw_expr_equal(a, b))
    return true;
  if (a->type != TW_INDEX || b->type != TW_INDEX || !tw_is_about_indices(a) ||
      !tw_is_about_indices(b))
    return false;
  return tw_facts_prove(facts, tw_binary(tw_facts_get_arena(facts), TW_OP_EQ, a, b));
}

bool tw_needs_agree(TwFacts *facts, const TwStateNeed *a, const TwStateNeed *b) {
  if (!a || !b || a->values.count != b->values.count)
    return false;
  for (int i = 0; i < a->values.count; i++)
    if (!are_equal(facts, a->values.at[i], b->values.at[i]))
      return false;
  return true;
}

static bool names(TwExprs exprs, const void *declared) {
  for (int i = 0; i < exprs.count; i++) {
    const TwExpr *expr = exprs.at[i];
    bool is_access = expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS;
    if ((expr->op == TW_OP_VAR && expr->var == declared) ||
        (is_access && expr->tensor == declared) || names(expr->args, declared))
      return true;
  }
  return false;
}

bool tw_need_is_local(const TwStateNeed *need, const TwStmt *stmt) {
  return names(need->values, tw_stmt_get_declared(stmt));
}

typedef struct {
  TwExprs values;
  bool is_overwritten;
} WriteSearch;

static bool find_write(const TwStmt *stmt, void *data) {
  WriteSearch *search = data;
  const TwTensor *written = stmt->kind == TW_STMT_STORE  ? stmt->store.buffer
                            : stmt->kind == TW_STMT_CALL ? tw_call_get_output(&stmt->call)->buffer
                                                         : NULL;
  for (int i = 0; written && i < search->values.count; i++)
    search->is_overwritten |= tw_expr_loads_from(search->values.at[i], written);
  return !search->is_overwritten;
}

bool tw_need_is_overwritten(const TwStateNeed *need, const TwStmt *stmt) {
  WriteSearch search = {.values = need->values};
  if (need->is_fragile)
    tw_stmt_visit(stmt, &(TwVisitor){find_write, .data = &search});
  return search.is_overwritten;
}

bool tw_surely_runs(TwFacts *facts, const TwStmt *stmt) {
  if (stmt->kind != TW_STMT_FOR)
    return stmt->kind != TW_STMT_IF;
  return tw_facts_prove(
      facts, tw_binary(tw_facts_get_arena(facts), TW_OP_LT, stmt->loop.begin, stmt->loop.end));
}

bool tw_need_can_leave(TwFacts *facts, const TwStateNeed *need, const TwStmt *stmt) {
  if (tw_need_is_local(need, stmt) || names(need->conditions, tw_stmt_get_declared(stmt)) ||
      tw_need_is_overwritten(need, stmt) || (need->is_fragile && !tw_surely_runs(facts, stmt)))
    return false;
  for (int i = 0; i < need->conditions.count; i++)
    if (!tw_facts_prove(facts, need->conditions.at[i]))
      return false;
  return true;
}

TwExprs tw_setup_list_values(TwArena *arena, const TwStmt *setup) {
  const TwStateSetup *text = setup->setup.text;
  TwVars formals = {0};
  for (int i = 0; i < text->arguments.count; i++)
    tw_append(arena, &formals, text->arguments.at[i].var);
  TwExprs values = tw_list_copy(arena, text->values);
  for (int i = 0; i < values.count; i++)
    values.at[i] = tw_expr_substitute(arena, values.at[i], formals, setup->setup.arguments);
  return values;
}
