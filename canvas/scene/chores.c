#include "canvas/scene/chores.h"

#include "canvas/scene/outline.h"
#include "core/ir/attributes.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"

typedef struct {
  bool does_work;
  const TwStmt *init, *reload, *fill, *prefetch;
  TwStmts calls;
  TwArena *arena;
} Chores;

static bool note_chore(const TwStmt *stmt, void *data) {
  Chores *chores = data;
  if (stmt->kind == TW_STMT_CALL)
    tw_append(chores->arena, &chores->calls, stmt);
  if (stmt->kind == TW_STMT_BLOCK || stmt->kind == TW_STMT_IF || stmt->kind == TW_STMT_LET ||
      stmt->kind == TW_STMT_FOR || (stmt->kind == TW_STMT_CALL && stmt->body))
    return !chores->does_work;
  bool is_store = stmt->kind == TW_STMT_STORE;
  if (is_store && stmt->origin.role == TW_ROLE_INIT)
    chores->init = stmt;
  else if (is_store && stmt->origin.role == TW_ROLE_RELOAD)
    chores->reload = stmt;
  else if (is_store && stmt->origin.role == TW_ROLE_FILL)
    chores->fill = stmt;
  else if (stmt->kind == TW_STMT_PREFETCH)
    chores->prefetch = stmt;
  else
    chores->does_work = true;
  return false;
}

/* A loop of the schedule has the role of its stage's work, and is never folded away. */
static bool is_chore(const TwStmt *stmt, Chores *chores) {
  if (stmt->kind == TW_STMT_BLOCK || stmt->kind == TW_STMT_LET)
    return false;
  tw_stmt_visit(stmt, &(TwVisitor){.enter_stmt = note_chore, .data = chores});
  return !chores->does_work && (chores->init || chores->reload || chores->fill || chores->prefetch);
}

/* Then its calls and waits are what there is to see. */
static bool has_been_synchronized(TwArena *arena, const TwStmt *loop) {
  TwStmts calls = tw_stmt_list(arena, loop, TW_STMT_CALL);
  for (int i = 0; i < calls.count; i++)
    if (calls.at[i]->call.impl)
      return true;
  return false;
}

static TwChore describe_prologue(TwArena *arena, const TwStmt *loop) {
  TwStmts stores = tw_stmt_list(arena, loop, TW_STMT_STORE);
  TwStrings buffers = {0};
  for (int i = 0; i < stores.count; i++)
    if (!tw_strings_contain(buffers, stores.at[i]->store.buffer->name))
      tw_append(arena, &buffers, stores.at[i]->store.buffer->name);
  g_autofree char *names = tw_join_names(buffers, G_MAXINT);
  return (TwChore){tw_arena_printf(arena, _("the pipeline of %s starts to fill %s"),
                                   loop->origin.loop ? loop->origin.loop : loop->loop.var->name,
                                   names),
                   .origin = loop->origin};
}

static const char *credit_calls(TwArena *arena, const char *text, TwStmts calls) {
  TwStrings intrinsics = {0};
  for (int i = 0; i < calls.count; i++)
    if (!tw_strings_contain(intrinsics, calls.at[i]->call.intrinsic->description->name))
      tw_append(arena, &intrinsics, calls.at[i]->call.intrinsic->description->name);
  g_autofree char *names = tw_join_names(intrinsics, G_MAXINT);
  return calls.count > 0 ? tw_arena_printf(arena, _("%s, by %s"), text, names) : text;
}

TwChore tw_describe_chore(TwArena *arena, const TwStmt *stmt) {
  if (tw_is_prologue(stmt))
    return has_been_synchronized(arena, stmt) ? (TwChore){0} : describe_prologue(arena, stmt);
  Chores chores = {.arena = arena};
  if (!is_chore(stmt, &chores))
    return (TwChore){0};
  if (chores.prefetch)
    return (TwChore){
        tw_arena_printf(arena, _("%s is prefetched"), chores.prefetch->store.buffer->name),
        .origin = chores.prefetch->origin};
  const TwStmt *store = chores.init ? chores.init : chores.reload ? chores.reload : chores.fill;
  const char *name = store->store.buffer->name;
  const TwExpr *value = store->store.value;
  g_autofree char *start =
      tw_expr_to_text(value->op == TW_OP_BROADCAST ? value->args.at[0] : value);
  char *text = chores.init && chores.reload
                   ? g_strdup_printf(_("%s starts at %s, or from its partial result"), name, start)
               : chores.init   ? g_strdup_printf(_("%s starts at %s"), name, start)
               : chores.reload ? g_strdup_printf(_("%s starts from its partial result"), name)
                               : g_strdup_printf(_("%s is padded with %s"), name, start);
  return (TwChore){credit_calls(arena, tw_arena_adopt(arena, text, g_free), chores.calls),
                   {.stage = store->origin.stage,
                    .step = chores.calls.count > 0 ? chores.calls.at[0]->origin.step : 0},
                   name};
}

bool tw_repeats_chore(TwArena *arena, const TwStmt *before, const TwStmt *stmt) {
  const char *text = tw_describe_chore(arena, stmt).text;
  return text && g_strcmp0(text, tw_describe_chore(arena, before).text) == 0;
}
