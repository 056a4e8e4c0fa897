#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"

/* The number of copies, or -1 if it is not a loop to unroll. */
static int64_t count_copies(TwArena *arena, const TwStmt *stmt) {
  int64_t extent = 0;
  if (!tw_stmt_is_loop(stmt, TW_LOOP_UNROLLED) ||
      !tw_linear_difference(arena, stmt->loop.end, stmt->loop.begin, &extent))
    return -1;
  return MAX(extent, 0);
}

typedef struct {
  TwArena *arena;
  double copies; /* of the statement being visited */
  double nodes;  /* in all copies so far */
  const TwStmt *culprit;
} Growth;

static bool count_expr(const TwExpr *expr, void *data) {
  Growth *growth = data;
  growth->nodes += growth->copies - 1;
  return true;
}

static bool enter_stmt(const TwStmt *stmt, void *data) {
  Growth *growth = data;
  int64_t copies = count_copies(growth->arena, stmt);
  if (copies > 0 && growth->nodes <= TW_MAX_UNROLLED_NODES)
    growth->culprit = stmt;
  growth->copies *= (double)MAX(copies, 1);
  return true;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  Growth *growth = data;
  growth->copies /= (double)MAX(count_copies(growth->arena, stmt), 1);
}

static const TwStmt *copy_body(const TwStmt *stmt, void *data) {
  TwArena *arena = data;
  int64_t count = count_copies(arena, stmt);
  if (count < 0)
    return stmt;
  TwStmts copies = {0};
  for (int64_t i = 0; i < count; i++)
    tw_append(
        arena, &copies,
        tw_stmt_replace(arena, stmt->body, stmt->loop.var, tw_offset(arena, stmt->loop.begin, i)));
  return tw_block(arena, copies);
}

static const TwStmt *unroll(TwFacts *facts, const TwStmt *stmt, void *data) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (count_copies(arena, stmt) < 0)
    return tw_rewrite_children(facts, stmt, unroll, data);
  return tw_simplify_stmt(
      facts, tw_stmt_rewrite(stmt, &(TwRewriter){arena, .after_stmt = copy_body, .data = arena}));
}

const TwFunc *tw_unroll_loops(TwArena *arena, const TwFunc *func, const TwTarget *target,
                              GError **error) {
  Growth growth = {.arena = arena, .copies = 1};
  tw_stmt_visit(func->body, &(TwVisitor){enter_stmt, leave_stmt, count_expr, .data = &growth});
  if (!growth.culprit)
    return func;
  if (growth.nodes > TW_MAX_UNROLLED_NODES) {
    tw_fail(error, TW_ERROR_LIMIT, func->kernel ? &func->kernel->where : NULL,
            _("unrolling %s would pass the limit of %d operations in unrolled code. Split the "
              "loop, and unroll its inner half."),
            tw_loop_get_name(arena, growth.culprit), TW_MAX_UNROLLED_NODES);
    return NULL;
  }
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, func);
  return tw_func_with_body(arena, func, unroll(facts, func->body, NULL));
}
