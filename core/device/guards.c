#include "core/device/guards.h"

#include "core/analysis/scoped.h"
#include "core/device/touches.h"
#include "core/ir/walk.h"

typedef struct {
  const TwStmt *loop; /* the outermost parallel one around the present statement */
  const TwStmt *found_loop;
  const TwTensor *found;
} SharingSearch;

static void note_use(SharingSearch *search, const TwTensor *buffer) {
  if (search->loop && !search->found && tw_buffer_is_on_device(buffer)) {
    search->found = buffer;
    search->found_loop = search->loop;
  }
}

static bool enter_stmt(const TwStmt *stmt, void *data) {
  SharingSearch *search = data;
  if (!search->loop && tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL))
    search->loop = stmt;
  if (stmt->kind == TW_STMT_ALLOC)
    note_use(search, stmt->alloc.buffer);
  if (stmt->kind == TW_STMT_STORE)
    note_use(search, stmt->store.buffer);
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++)
    note_use(search, stmt->call.operands.at[i].buffer);
  return true;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  SharingSearch *search = data;
  if (search->loop == stmt)
    search->loop = NULL;
}

static bool enter_expr(const TwExpr *expr, void *search) {
  if (expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS)
    note_use(search, expr->tensor);
  return true;
}

bool tw_check_one_device(const TwFunc *func, GError **error) {
  SharingSearch search = {0};
  if (tw_func_uses_device(func))
    tw_stmt_visit(func->body, &(TwVisitor){enter_stmt, leave_stmt, enter_expr, .data = &search});
  if (!search.found)
    return true;
  g_autoptr(TwArena) arena = tw_arena_new();
  const char *loop = tw_loop_get_name(arena, search.found_loop);
  return tw_fail(error, TW_ERROR_REFUSED, NULL,
                 _("the threads of the parallel loop %s would all use %s, which is in the device "
                   "memory %s, and there is one device; leave %s serial"),
                 loop, search.found->name, search.found->memory->name, loop);
}

bool tw_check_hands_off(const TwFunc *func, const TwTarget *target, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwDeviceTouches touches = tw_list_device_touches(arena, func, target);
  if (touches.count > 0)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, "%s", touches.at[0].message);
  return tw_check_one_device(func, error);
}

/* An extent in the sizes may be simplified, or get their values. */
static bool is_same_buffer(const TwTensor *before, const TwTensor *after) {
  if (!g_str_equal(before->name, after->name) || before->memory != after->memory ||
      before->type != after->type || before->shape.count != after->shape.count)
    return false;
  for (int d = 0; d < before->shape.count; d++)
    if (before->shape.at[d]->op == TW_OP_CONST &&
        !tw_expr_equal(before->shape.at[d], after->shape.at[d]))
      return false;
  return true;
}

bool tw_check_device_kept(const TwFunc *before, const TwFunc *after, const TwTarget *target,
                          GError **error) {
  if (!tw_func_uses_device(after))
    return true;
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStmts old = tw_stmt_list(arena, before->body, TW_STMT_ALLOC);
  TwStmts new = tw_stmt_list(arena, after->body, TW_STMT_ALLOC);
  for (int i = 0; i < new.count; i++) {
    const TwTensor *buffer = new.at[i]->alloc.buffer;
    bool is_kept = !tw_buffer_is_on_device(buffer);
    for (int j = 0; !is_kept && j < old.count; j++)
      is_kept = is_same_buffer(old.at[j]->alloc.buffer, buffer);
    if (!is_kept)
      return tw_fail(error, TW_ERROR_REFUSED, NULL,
                     _("%s has another type or shape, though it is in the device memory %s"),
                     buffer->name, buffer->memory->name);
  }
  return tw_check_hands_off(after, target, NULL) || !tw_check_hands_off(before, target, NULL) ||
         tw_check_hands_off(after, target, error);
}
