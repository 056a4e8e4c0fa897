/* A loop may be empty, which guards its body. So only what cannot fail is moved: nothing that
 * reads memory or divides by a variable, and nothing that a select guards. */
#include "core/passes/backend/invariants.h"
#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/ir/walk.h"

enum { FEWEST_OPERATIONS = 2, PINNED = G_MAXINT };

typedef struct {
  TwStmts lets;      /* to put before the loop; they have no bodies yet */
  GHashTable *names; /* the value of each, to its variable */
} Loop;

typedef struct {
  TwArena *arena;
  GPtrArray *loops;   /* of Loop, outermost first */
  GHashTable *levels; /* a variable, to the number of loops that it cannot leave */
  int floor;          /* the number of loops around the innermost branch */
  TwOrigin origin;
} Hoister;

static int depth_of(const Hoister *hoister) {
  return (int)hoister->loops->len;
}

/* The number of loops that it cannot leave. */
static int level_of(const Hoister *hoister, const TwExpr *expr) {
  if (expr->op == TW_OP_VAR)
    return MAX(hoister->floor, GPOINTER_TO_INT(g_hash_table_lookup(hoister->levels, expr->var)));
  bool may_trap =
      (expr->op == TW_OP_QUOT || expr->op == TW_OP_REM) && expr->args.at[1]->op != TW_OP_CONST;
  if (may_trap || tw_op_is(expr->op, TW_OPS_OPAQUE))
    return PINNED;
  int level = hoister->floor;
  for (int i = 0; i < expr->args.count && level < depth_of(hoister); i++) {
    int inner = level_of(hoister, expr->args.at[i]);
    level = MAX(level, inner);
  }
  return level;
}

static int count_operations(const TwExpr *expr) {
  bool is_cheap =
      tw_op_is(expr->op, TW_OPS_ARITHMETIC) || expr->op == TW_OP_NOT || expr->op == TW_OP_BIT_NOT;
  int count = tw_op_is(expr->op, TW_OPS_LEAF | TW_OPS_MEMORY | TW_OPS_CONVERSION) ? 0
              : is_cheap                                                          ? 1
                         : FEWEST_OPERATIONS;
  for (int i = 0; i < expr->args.count && count < FEWEST_OPERATIONS; i++)
    count += count_operations(expr->args.at[i]);
  return count;
}

static const TwExpr *move_out(Hoister *hoister, const TwExpr *expr, int level, const char *name);

/* A choice is long, and is often part of several offsets. */
static const TwExpr *name_choices(Hoister *hoister, const TwExpr *expr, int level) {
  TwExprs args = tw_list_copy(hoister->arena, expr->args);
  for (int i = 0; i < args.count && !tw_operand_get_guard(hoister->arena, expr, i); i++) {
    const TwExpr *arg = args.at[i];
    bool is_shifted_tile = arg->op == TW_OP_MIN && expr->op == TW_OP_ADD;
    if ((arg->op == TW_OP_SELECT || is_shifted_tile) && arg->type == TW_INDEX)
      args.at[i] = move_out(hoister, arg, MIN(level, level_of(hoister, arg)), "start");
    else
      args.at[i] = name_choices(hoister, arg, level);
  }
  return tw_expr_with_args(hoister->arena, expr, args);
}

static const TwExpr *move_out(Hoister *hoister, const TwExpr *expr, int level, const char *name) {
  TwArena *arena = hoister->arena;
  g_assert(level >= hoister->floor &&
           level < depth_of(hoister)); /* it leaves a loop, but no branch */
  Loop *loop = hoister->loops->pdata[level];
  const TwVar *var = g_hash_table_lookup(loop->names, expr);
  /* An offset may serve several tensors, but another loop's end would mislead. */
  if (!var || (g_str_has_suffix(name, "_end") && !g_str_equal(name, var->name))) {
    var = tw_var_new(arena, name, expr->type);
    g_hash_table_insert(loop->names, (void *)expr, (void *)var);
    g_hash_table_insert(hoister->levels, (void *)var, GINT_TO_POINTER(level));
    const TwExpr *value = name_choices(hoister, expr, level);
    tw_append(arena, &loop->lets, tw_let(arena, hoister->origin, var, value, NULL));
  }
  return tw_var(arena, var);
}

static const TwExpr *hoist(Hoister *hoister, const TwExpr *expr, const TwTensor *indexed);

static const char *choose_name(const Hoister *hoister, const TwExpr *expr,
                               const TwTensor *indexed) {
  if (indexed && expr->type == TW_INDEX)
    return tw_arena_printf(hoister->arena, "%s_at", indexed->name);
  return expr->type == TW_BOOL ? "test" : expr->type == TW_INDEX ? "index" : "value";
}

/* The constant stays, so that the copies of an unrolled statement share what is moved. */
static const TwExpr *hoist_sum(Hoister *hoister, TwLinear sum, const TwTensor *indexed) {
  TwArena *arena = hoister->arena;
  TwLinear steady = {0};
  TwLinear moving = {.constant = sum.constant};
  for (int i = 0; i < sum.terms.count; i++) {
    TwTerm term = sum.terms.at[i];
    bool is_steady = level_of(hoister, term.atom) < depth_of(hoister);
    term.atom = is_steady ? term.atom : hoist(hoister, term.atom, indexed);
    tw_append(arena, is_steady ? &steady.terms : &moving.terms, term);
  }
  const TwExpr *base = tw_linear_to_expr(arena, steady);
  if (count_operations(base) >= FEWEST_OPERATIONS)
    base = move_out(hoister, base, level_of(hoister, base), choose_name(hoister, base, indexed));
  return tw_linear_to_expr(arena,
                           tw_linear_add(arena, tw_linear_from_expr(arena, base), moving, 1));
}

static const TwExpr *hoist(Hoister *hoister, const TwExpr *expr, const TwTensor *indexed) {
  TwArena *arena = hoister->arena;
  if (expr->args.count == 0 || hoister->floor == depth_of(hoister))
    return expr;
  if (indexed && tw_is_index_sum(expr))
    return hoist_sum(hoister, tw_linear_from_expr(arena, expr), indexed);
  int level = level_of(hoister, expr);
  if (level < depth_of(hoister) && count_operations(expr) >= FEWEST_OPERATIONS)
    return move_out(hoister, expr, level, choose_name(hoister, expr, indexed));
  bool is_access = expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS;
  TwExprs args = tw_list_copy(arena, expr->args);
  for (int i = 0; i < args.count && !tw_operand_get_guard(arena, expr, i); i++)
    args.at[i] = hoist(hoister, args.at[i], is_access ? expr->tensor : indexed);
  return tw_expr_with_args(arena, expr, args);
}

static const TwStmt *hoist_stmt(const TwStmt *stmt, void *data);

static const TwStmt *hoist_inside(Hoister *hoister, const TwStmt *stmt) {
  return tw_stmt_rewrite(stmt, &(TwRewriter){hoister->arena, hoist_stmt, .data = hoister});
}

static const TwStmt *hoist_from_loop(Hoister *hoister, const TwStmt *stmt) {
  TwArena *arena = hoister->arena;
  g_autoptr(GHashTable) names = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  Loop loop = {.names = names};
  TwFor range = stmt->loop;
  int floor = hoister->floor;
  g_ptr_array_add(hoister->loops, &loop);
  g_hash_table_insert(hoister->levels, (void *)range.var, GINT_TO_POINTER(depth_of(hoister)));
  if (count_operations(range.end) >= FEWEST_OPERATIONS) {
    int level = level_of(hoister, range.end);
    range.end = move_out(hoister, range.end, MIN(level, depth_of(hoister) - 1),
                         tw_arena_printf(arena, "%s_end", range.var->name));
  }
  /* What left a parallel loop would have to be passed back in. */
  if (range.mark == TW_LOOP_PARALLEL)
    hoister->floor = depth_of(hoister);
  const TwStmt *result = tw_for(arena, stmt->origin, range, hoist_inside(hoister, stmt->body));
  hoister->floor = floor;
  g_ptr_array_set_size(hoister->loops, depth_of(hoister) - 1);
  for (int i = loop.lets.count - 1; i >= 0; i--)
    result = tw_stmt_with_body(arena, loop.lets.at[i], result);
  return result;
}

static const TwStmt *hoist_from_call(Hoister *hoister, const TwStmt *stmt) {
  TwArena *arena = hoister->arena;
  TwCall call = stmt->call;
  call.operands = tw_list_copy(arena, call.operands);
  for (int i = 0; i < call.operands.count; i++) {
    TwOperand *operand = &call.operands.at[i];
    const TwExpr *offset = hoist(hoister, operand->origin.at[0], operand->buffer);
    operand->origin = tw_list_copy(arena, TW_EXPRS(offset));
  }
  return tw_call(arena, stmt->origin, call, stmt->body);
}

static const TwStmt *hoist_stmt(const TwStmt *stmt, void *data) {
  Hoister *hoister = data;
  TwArena *arena = hoister->arena;
  hoister->origin = stmt->origin;
  hoister->origin.loop = NULL;
  switch (stmt->kind) {
  case TW_STMT_FOR: return hoist_from_loop(hoister, stmt);
  case TW_STMT_LET:
    g_hash_table_insert(hoister->levels, (void *)stmt->let.var, GINT_TO_POINTER(depth_of(hoister)));
    return NULL;
  case TW_STMT_IF: {
    int floor = hoister->floor;
    hoister->floor = depth_of(hoister);
    const TwStmt *yes = hoist_inside(hoister, stmt->body);
    const TwStmt *no = hoist_inside(hoister, stmt->branch.otherwise);
    hoister->floor = floor;
    return tw_if(arena, stmt->origin, stmt->branch.test, yes, no);
  }
  case TW_STMT_STORE: {
    const TwExpr *offset = hoist(hoister, stmt->store.indices.at[0], stmt->store.buffer);
    return tw_store(arena, stmt->origin, stmt->store.buffer, TW_EXPRS(offset),
                    hoist(hoister, stmt->store.value, NULL), NULL);
  }
  case TW_STMT_PREFETCH:
    return tw_prefetch(arena, stmt->origin, stmt->store.buffer,
                       TW_EXPRS(hoist(hoister, stmt->store.indices.at[0], stmt->store.buffer)));
  case TW_STMT_CALL: return hoist_from_call(hoister, stmt);
  default: return NULL;
  }
}

const TwStmt *tw_hoist_invariants(TwArena *arena, const TwStmt *stmt) {
  g_autoptr(GPtrArray) loops = g_ptr_array_new();
  g_autoptr(GHashTable) levels = g_hash_table_new(NULL, NULL);
  return hoist_inside(&(Hoister){.arena = arena, .loops = loops, .levels = levels}, stmt);
}
