/* In a run of stores, an expression is named just before the first store that is sure to evaluate
 * it, unless it reads a buffer that the run writes. */
#include "core/ir/walk.h"
#include "core/passes/backend/lets.h"
#include "core/passes/backend/scoped.h"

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
  TwStmts items;      /* stores, and LETs that have no bodies yet */
  TwOrigin origin;
} Run;

static int count_nodes(const TwExpr *expr, int most) {
  int count = 1;
  for (int i = 0; i < expr->args.count && count < most; i++)
    count += count_nodes(expr->args.at[i], most - count);
  return count;
}

static bool is_worth_naming(const TwExpr *expr) {
  if (expr->args.count == 0 || expr->op >= TW_OP_RAMP)
    return false;
  const TwExpr *last = expr->args.at[expr->args.count - 1];
  if (expr->op == TW_OP_LOAD && expr->tensor->kind == TW_TENSOR_SCRATCH)
    return (last->op == TW_OP_RAMP ? last->args.at[0] : last)->op != TW_OP_CONST;
  bool is_displaced = (expr->op == TW_OP_ADD || expr->op == TW_OP_SUB) && last->op == TW_OP_CONST;
  if (expr->type == TW_INDEX)
    return expr->lanes == 1 && !is_displaced && count_nodes(expr, SMALLEST_INDEX) >= SMALLEST_INDEX;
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

static void count_uses(Run *run, const TwExpr *expr) {
  if (is_worth_naming(expr) && ++find_use(run, expr)->count > 1 && is_stable(run, expr))
    return;
  for (int i = 0; i < expr->args.count && !tw_operand_get_guard(run->arena, expr, i); i++) {
    const TwExpr *arg = expr->args.at[i];
    /* The data in a vector of indices is computed once, before its lanes are taken apart. */
    if (expr->type == TW_INDEX && arg->lanes > 1 && arg->type != TW_INDEX && arg->type != TW_BOOL &&
        arg->op != TW_OP_LOAD && is_worth_naming(arg)) {
      count_uses(run, arg);
      find_use(run, arg)->count++;
    } else {
      count_uses(run, arg);
    }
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
  *var = (TwVar){tw_arena_printf(arena, "%s%d", stem, number), value->type, value->lanes};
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

static const TwStmt *nest(TwArena *arena, TwStmts items) {
  const TwStmt *rest = NULL;
  for (int end = items.count; end > 0;) {
    int begin = end;
    while (begin > 0 && items.at[begin - 1]->kind != TW_STMT_LET)
      begin--;
    TwStmts stores = {.at = items.at + begin, .count = end - begin};
    rest = tw_sequence(arena, tw_block(arena, stores), rest);
    if (begin > 0)
      rest = tw_stmt_with_body(arena, items.at[--begin], rest);
    end = begin;
  }
  return rest;
}

static const TwStmt *share_in_run(TwArena *arena, TwStmts stores, GHashTable *counts) {
  g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) uses = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  Run run = {.arena = arena, .written = written, .uses = uses, .counts = counts};
  for (int i = 0; i < stores.count; i++)
    g_hash_table_add(written, (void *)stores.at[i]->store.buffer);
  for (int i = 0; i < stores.count; i++) {
    count_uses(&run, stores.at[i]->store.indices.at[0]);
    count_uses(&run, stores.at[i]->store.value);
  }
  for (int i = 0; i < stores.count; i++) {
    const TwStmt *store = stores.at[i];
    run.origin = store->origin;
    const TwExpr *offset = share(&run, store->store.indices.at[0], false, 0);
    const TwExpr *value = share(&run, store->store.value, false, 0);
    tw_append(arena, &run.items,
              tw_store(arena, store->origin, store->store.buffer, TW_EXPRS(offset), value, NULL));
  }
  return nest(arena, run.items);
}

/* A run stays within one stage, so that what an earlier stage wrote can be named in the next. */
static bool continues_run(const TwStmt *first, const TwStmt *next) {
  return next->kind == TW_STMT_STORE && next->origin.role == first->origin.role &&
         g_strcmp0(next->origin.stage, first->origin.stage) == 0;
}

typedef struct {
  TwArena *arena;
  GHashTable *counts; /* they start again in each loop and branch */
} Scope;

static const TwStmt *share_in_scope(const TwStmt *stmt, void *data) {
  Scope *scope = data;
  TwArena *arena = scope->arena;
  if (stmt->kind == TW_STMT_FOR || stmt->kind == TW_STMT_IF) {
    const TwStmt *body = tw_share_subexpressions(arena, stmt->body);
    if (stmt->kind == TW_STMT_FOR)
      return tw_stmt_with_body(arena, stmt, body);
    return tw_if(arena, stmt->origin, stmt->branch.test, body,
                 tw_share_subexpressions(arena, stmt->branch.otherwise));
  }
  if (stmt->kind != TW_STMT_BLOCK && stmt->kind != TW_STMT_STORE)
    return NULL;
  TwRewriter rewriter = {arena, share_in_scope, .data = scope};
  TwStmts items = stmt->kind == TW_STMT_BLOCK ? stmt->block : (TwStmts){.at = &stmt, .count = 1};
  TwStmts result = {0};
  for (int begin = 0, end = 1; begin < items.count; begin = end++) {
    if (items.at[begin]->kind != TW_STMT_STORE) {
      tw_append(arena, &result, tw_stmt_rewrite(items.at[begin], &rewriter));
      continue;
    }
    while (end < MIN(items.count, begin + LONGEST_RUN) &&
           continues_run(items.at[begin], items.at[end]))
      end++;
    TwStmts stores = {.at = items.at + begin, .count = end - begin};
    tw_append(arena, &result, share_in_run(arena, stores, scope->counts));
  }
  return tw_block(arena, result);
}

const TwStmt *tw_share_subexpressions(TwArena *arena, const TwStmt *stmt) {
  g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
  return tw_stmt_rewrite(stmt,
                         &(TwRewriter){arena, share_in_scope, .data = &(Scope){arena, counts}});
}
