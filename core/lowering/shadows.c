/* A loop `bx.y` inside a loop `y` is called `bx_y` in the IR, so that its text has one meaning. */
#include "core/ir/walk.h"
#include "core/lowering/phases.h"

typedef struct {
  TwArena *arena;
  TwVars scope;
} Renamer;

static bool is_taken(const Renamer *renamer, const char *name) {
  for (int i = 0; i < renamer->scope.count; i++)
    if (g_str_equal(renamer->scope.at[i]->name, name))
      return true;
  return false;
}

static const TwStmt *rename_loop(const TwStmt *stmt, void *data) {
  if (stmt->kind != TW_STMT_FOR && stmt->kind != TW_STMT_LET)
    return NULL;
  Renamer inside = *(const Renamer *)data;
  TwArena *arena = inside.arena;
  const TwVar *var = tw_stmt_get_declared(stmt);
  const char *name = var->name;
  while (is_taken(&inside, name))
    name = tw_arena_printf(arena, "%s_%s", stmt->origin.stage, name);
  if (name != var->name) {
    TwVar *renamed = tw_clone(arena, TwVar, var);
    renamed->name = name;
    TwStmt *copy =
        tw_clone(arena, TwStmt, tw_stmt_replace(arena, stmt, var, tw_var(arena, renamed)));
    *(stmt->kind == TW_STMT_FOR ? &copy->loop.var : &copy->let.var) = var = renamed;
    stmt = copy;
  }
  tw_append(arena, &inside.scope, var);
  TwRewriter rewriter = {arena, .before_stmt = rename_loop, .data = &inside};
  return tw_stmt_with_body(arena, stmt, tw_stmt_rewrite(stmt->body, &rewriter));
}

const TwStmt *tw_rename_shadows(TwLowering *lowering, const TwStmt *nest) {
  const TwKernel *kernel = lowering->plan->kernel;
  Renamer renamer = {lowering->arena, kernel->sizes};
  for (int i = 0; i < kernel->inputs.count; i++)
    if (kernel->inputs.at[i].var)
      tw_append(lowering->arena, &renamer.scope, kernel->inputs.at[i].var);
  return tw_stmt_rewrite(
      nest, &(TwRewriter){lowering->arena, .before_stmt = rename_loop, .data = &renamer});
}
