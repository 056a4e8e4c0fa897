/* In a run of stores, an expression is named just before the first store that is sure to evaluate
 * it, unless it reads a buffer that the run writes. */
#include "core/analysis/scoped.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"
#include "core/passes/backend/invariants.h"

enum {
  LONGEST_RUN = 256,  /* stores; each name nests the rest of its run one deeper */
  SMALLEST_INDEX = 6, /* nodes; a shorter one reads better in place */
  TALLEST_TREE = 48,  /* compilers limit the nesting of brackets */
};

typedef struct {
  int count;
  const TwExpr *name;
} Use;

typedef struct {
  TwArena *arena;
  GHashTable *written;
  GHashTable *uses;   /* expression to Use */
  GHashTable *counts; /* the stem of a name, to how many have it */
  TwStmts items;      /* stores, and openings: LETs and ALLOCs that have no bodies yet */
  TwOrigin origin;
} Run;

static bool is_worth_naming(const TwExpr *expr) {
  if (expr->args.count == 0 || tw_op_is(expr->op, TW_OPS_LANES | TW_OPS_FOREIGN))
    return false;
  const TwExpr *last = expr->args.at[expr->args.count - 1];
  if (expr->op == TW_OP_LOAD && expr->tensor->kind == TW_TENSOR_SCRATCH)
    return (last->op == TW_OP_RAMP ? last->args.at[0] : last)->op != TW_OP_CONST;
  bool is_displaced = (expr->op == TW_OP_ADD || expr->op == TW_OP_SUB) && last->op == TW_OP_CONST;
  if (expr->type == TW_INDEX)
    return expr->lanes == 1 && !is_displaced &&
           tw_expr_count_nodes(expr, SMALLEST_INDEX) >= SMALLEST_INDEX;
  return expr->op != TW_OP_CAST || expr->args.at[0]->args.count > 0;
}

static bool is_stable(const Run *run, const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (!is_stable(run, expr->args.at[i]))
      return false;
  return expr->op != TW_OP_EXTERN &&
         (expr->op != TW_OP_LOAD || !g_hash_table_contains(run->written, expr->tensor));
}

static Use *find_use(Run *run, const TwExpr *expr) {
  Use *use = g_hash_table_lookup(run->uses, expr);
  if (!use) {
    use = tw_new(run->arena, Use);
    g_hash_table_insert(run->uses, (void *)expr, use);
  }
  return use;
}

/* A product that is added costs nothing where the two fuse, and clang fuses no named one. */
static bool is_added_product(const TwExpr *expr, const TwExpr *operand) {
  return (expr->op == TW_OP_ADD || expr->op == TW_OP_SUB) && operand->op == TW_OP_MUL &&
         tw_type_is_float(expr->type) && operand == expr->args.at[1];
}

/* A guarded use cannot be where a value is computed, but it can take the name of one that is. */
static void count_guarded_uses(Run *run, const TwExpr *expr) {
  Use *use = expr->args.count ? g_hash_table_lookup(run->uses, expr) : NULL;
  if (use && expr->type != TW_INDEX && expr->op != TW_OP_LOAD) {
    use->count++;
    return;
  }
  for (int i = 0; expr->type != TW_INDEX && i < expr->args.count; i++)
    count_guarded_uses(run, expr->args.at[i]);
}

static void count_uses(Run *run, const TwExpr *expr) {
  if (is_worth_naming(expr) && ++find_use(run, expr)->count > 1 && is_stable(run, expr))
    return;
  for (int i = 0; i < expr->args.count; i++) {
    const TwExpr *arg = expr->args.at[i];
    if (tw_operand_get_guard(run->arena, expr, i)) {
      if (expr->type != TW_INDEX)
        count_guarded_uses(run, arg);
      continue;
    }
    if (is_added_product(expr, arg)) {
      count_uses(run, arg->args.at[0]);
      count_uses(run, arg->args.at[1]);
      continue;
    }
    /* A vector of indices is computed lane by lane, its tests too. Named, a test would need a
     * vector of 64-bit lanes, which may be wider than the target's. */
    if (expr->type == TW_INDEX && arg->lanes > 1 && arg->type == TW_BOOL &&
        tw_expr_list_loads(run->arena, arg).count == 0)
      continue;
    count_uses(run, arg);
    /* The data in a vector of indices is computed once, before its lanes are taken apart. */
    if (expr->type == TW_INDEX && arg->lanes > 1 && arg->type != TW_INDEX && arg->type != TW_BOOL &&
        arg->op != TW_OP_LOAD && is_worth_naming(arg))
      find_use(run, arg)->count++;
  }
}

static const TwExpr *add_name(Run *run, const TwExpr *value) {
  TwArena *arena = run->arena;
  const char *stem = value->op == TW_OP_LOAD   ? tw_arena_printf(arena, "%s_", value->tensor->name)
                     : value->type == TW_INDEX ? "at"
                                               : "t";
  int number = GPOINTER_TO_INT(g_hash_table_lookup(run->counts, stem));
  g_hash_table_insert(run->counts, (void *)stem, GINT_TO_POINTER(number + 1));
  TwVar *var = tw_new(arena, TwVar);
  *var = (TwVar){tw_arena_printf(arena, "%s%d", stem, number), value->type, .lanes = value->lanes};
  tw_append(arena, &run->items, tw_let(arena, run->origin, var, value, NULL));
  return tw_var(arena, var);
}

static const TwExpr *share(Run *run, const TwExpr *expr, bool is_guarded, int depth) {
  Use *use = expr->args.count ? g_hash_table_lookup(run->uses, expr) : NULL;
  if (use && use->name)
    return use->name;
  bool is_shared = !is_guarded && use && use->count > 1 && is_stable(run, expr);
  bool is_too_deep = !is_guarded && depth >= TALLEST_TREE && is_worth_naming(expr);
  TwExprs args = tw_list_copy(run->arena, expr->args);
  for (int i = 0; i < args.count; i++)
    args.at[i] = share(run, args.at[i], is_guarded || tw_operand_get_guard(run->arena, expr, i),
                       is_shared || is_too_deep ? 0 : depth + 1);
  expr = tw_expr_with_args(run->arena, expr, args);
  if (is_shared)
    return use->name = add_name(run, expr);
  return is_too_deep ? add_name(run, expr) : expr;
}

static bool is_opening(const TwStmt *stmt) {
  return (stmt->kind == TW_STMT_LET || stmt->kind == TW_STMT_ALLOC) && !stmt->body;
}

/* Gives each opening all that follows it as its body. */
static const TwStmt *nest(TwArena *arena, TwStmts items, const TwStmt *rest) {
  for (int end = items.count; end > 0;) {
    int begin = end;
    while (begin > 0 && !is_opening(items.at[begin - 1]))
      begin--;
    TwStmts stores = {.at = items.at + begin, .count = end - begin};
    rest = tw_sequence(arena, tw_block(arena, stores), rest);
    if (begin > 0)
      rest = tw_stmt_with_body(arena, items.at[--begin], rest);
    end = begin;
  }
  return rest;
}

/* `items` are stores and openings. Returns them with the openings of their names. */
static TwStmts share_in_run(TwArena *arena, TwStmts items, GHashTable *counts) {
  g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) uses = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  Run run = {.arena = arena, .written = written, .uses = uses, .counts = counts};
  for (int i = 0; i < items.count; i++)
    if (!is_opening(items.at[i]))
      g_hash_table_add(written, (void *)items.at[i]->store.buffer);
  for (int i = 0; i < items.count; i++) {
    if (!is_opening(items.at[i])) {
      count_uses(&run, items.at[i]->store.indices.at[0]);
      count_uses(&run, items.at[i]->store.value);
    }
  }
  for (int i = 0; i < items.count; i++) {
    const TwStmt *item = items.at[i];
    if (!is_opening(item)) {
      run.origin = item->origin;
      const TwExpr *offset = share(&run, item->store.indices.at[0], false, 0);
      const TwExpr *value = share(&run, item->store.value, false, 0);
      item = tw_store(arena, item->origin, item->store.buffer, TW_EXPRS(offset), value, NULL);
    }
    tw_append(arena, &run.items, item);
  }
  return run.items;
}

static TwStmts list_items(TwArena *arena, const TwStmt *stmt) {
  TwStmts items = {0};
  if (stmt->kind == TW_STMT_BLOCK)
    return stmt->block;
  tw_append(arena, &items, stmt);
  return items;
}

/* Takes stores from the start of `*items`. A run goes on into an allocation that ends its block,
 * and then leaves in `*items` the rest of what is inside that. */
static TwStmts take_run(TwArena *arena, TwStmts *items, bool *has_entered) {
  TwStmts run = {0};
  while (items->count > 0 && run.count < LONGEST_RUN) {
    const TwStmt *next = items->at[0];
    if (next->kind == TW_STMT_STORE) {
      tw_append(arena, &run, next);
      *items = (TwStmts){.at = items->at + 1, .count = items->count - 1};
    } else if (next->kind == TW_STMT_ALLOC && items->count == 1) {
      tw_append(arena, &run, tw_stmt_with_body(arena, next, NULL));
      *items = list_items(arena, next->body);
      *has_entered = true;
    } else {
      break;
    }
  }
  return run;
}

typedef struct {
  TwArena *arena;
  GHashTable *counts; /* they start again in each loop and branch */
} Scope;

static const TwStmt *share_in_scope(const TwStmt *stmt, void *data);

static const TwStmt *share_in_items(Scope *scope, TwStmts items) {
  TwArena *arena = scope->arena;
  TwStmts result = {0};
  while (items.count > 0) {
    if (items.at[0]->kind != TW_STMT_STORE) {
      tw_append(arena, &result,
                tw_stmt_rewrite(items.at[0], &(TwRewriter){arena, share_in_scope, .data = scope}));
      items = (TwStmts){.at = items.at + 1, .count = items.count - 1};
      continue;
    }
    bool has_entered = false;
    TwStmts run = share_in_run(arena, take_run(arena, &items, &has_entered), scope->counts);
    tw_append(arena, &result, nest(arena, run, has_entered ? share_in_items(scope, items) : NULL));
    if (has_entered)
      break;
  }
  return tw_block(arena, result);
}

static const TwStmt *share_subexpressions(TwArena *arena, const TwStmt *stmt);

static const TwStmt *share_in_scope(const TwStmt *stmt, void *data) {
  Scope *scope = data;
  TwArena *arena = scope->arena;
  if (stmt->kind == TW_STMT_BLOCK || stmt->kind == TW_STMT_STORE)
    return share_in_items(scope, list_items(arena, stmt));
  if (stmt->kind != TW_STMT_FOR && stmt->kind != TW_STMT_IF)
    return NULL;
  const TwStmt *body = share_subexpressions(arena, stmt->body);
  if (stmt->kind == TW_STMT_FOR)
    return tw_stmt_with_body(arena, stmt, body);
  return tw_if(arena, stmt->origin, stmt->branch.test, body,
               share_subexpressions(arena, stmt->branch.otherwise));
}

static const TwStmt *share_subexpressions(TwArena *arena, const TwStmt *stmt) {
  g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
  return tw_stmt_rewrite(stmt,
                         &(TwRewriter){arena, share_in_scope, .data = &(Scope){arena, counts}});
}

const TwFunc *tw_introduce_lets(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                GError **error) {
  const TwStmt *body = share_subexpressions(arena, tw_hoist_invariants(arena, func->body));
  return tw_func_with_body(arena, func, body);
}
