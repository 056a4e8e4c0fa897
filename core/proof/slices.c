/* The sets of a nest gain a dimension and a case with each window that it nests. But the buffers of
 * one tensor are touched only by the stores that write or read them, which are its slice. The slice
 * of P in a cascade is
 *
 *   for y in 0 .. H:
 *     for c in select(y > 0, y + 2, 0) .. y + 3:
 *       for d in …:  p[d % 4] = …
 *       q[c % 4] = p[c % 4] + p[(c + 2) % 4]
 *
 * Nothing there uses y but the range of c, which starts where it last stopped. So the same stores
 * run in the same order under `for c in 0 .. H + 2`, and the depth of the cascade is gone.
 *
 * Each slice is proved with the reads of other tensors' buffers taken on trust, since their own
 * slices check them. That needs every slice to pair a load with the same part of the definition,
 * so nests in which the pairing is searched for are left to the whole proof. */
#include "core/proof/slices.h"

#include "core/ir/walk.h"
#include "core/proof/canonical.h"
#include "core/proof/prover.h"

enum { OPERATIONS_PER_SLICE = 1000000 };

typedef struct {
  TwArena *arena;
  TwTensors held; /* the tensors that have buffers */
  bool has_search;
} SliceSurvey;

static bool is_buffer_load(const TwExpr *expr) {
  return expr->op == TW_OP_LOAD && expr->tensor->kind != TW_TENSOR_INPUT &&
         expr->tensor->kind != TW_TENSOR_CONSTANT;
}

static bool survey_expr(const TwExpr *expr, void *data) {
  SliceSurvey *survey = data;
  if (is_buffer_load(expr))
    tw_tensors_add(survey->arena, &survey->held, tw_tensor_held(expr->tensor));
  if (expr->type != TW_INDEX)
    return true;
  TwExprs loads = tw_expr_list_loads(survey->arena, expr);
  for (int i = 0; i < loads.count; i++)
    survey->has_search |= is_buffer_load(loads.at[i]);
  return false;
}

static bool survey_stmt(const TwStmt *stmt, void *data) {
  SliceSurvey *survey = data;
  if (stmt->kind == TW_STMT_STORE) {
    tw_tensors_add(survey->arena, &survey->held, tw_tensor_held(stmt->store.buffer));
    survey->has_search |= stmt->store.claim && stmt->store.claim->live_point;
  }
  survey->has_search |= stmt->kind == TW_STMT_CALL || stmt->kind == TW_STMT_LET;
  return true;
}

static bool find_resumed_loop(const TwStmt *stmt, void *data) {
  *(bool *)data |= stmt->kind == TW_STMT_FOR && tw_expr_has_op(stmt->loop.begin, TW_OPS_CHOICE);
  return true;
}

typedef struct {
  TwArena *arena;
  const TwTensor *focus;
  TwTensors trusted; /* the buffers of other tensors */
} Cutter;

static bool touches_focus(const Cutter *cutter, const TwStmt *store) {
  TwExprs loads = tw_expr_list_loads(cutter->arena, store->store.value);
  for (int i = 0; i < loads.count; i++)
    if (tw_tensor_held(loads.at[i]->tensor) == cutter->focus ||
        loads.at[i]->tensor == cutter->focus->home)
      return true;
  return tw_tensor_held(store->store.buffer) == cutter->focus;
}

static const TwStmt *cut_stmt(const TwStmt *stmt, void *data) {
  Cutter *cutter = data;
  const TwStmt *nothing = tw_block(cutter->arena, (TwStmts){0});
  switch (stmt->kind) {
  case TW_STMT_STORE: return touches_focus(cutter, stmt) ? stmt : nothing;
  case TW_STMT_FOR:
    if (tw_expr_equals_int(stmt->loop.begin, 0) && tw_expr_equals_int(stmt->loop.end, 1) &&
        !stmt->loop.is_reduction)
      return tw_stmt_replace(cutter->arena, stmt->body, stmt->loop.var, stmt->loop.begin);
    return tw_stmt_is_empty(stmt->body) ? nothing : stmt;
  case TW_STMT_IF:
    return tw_stmt_is_empty(stmt->body) && tw_stmt_is_empty(stmt->branch.otherwise) ? nothing
                                                                                    : stmt;
  case TW_STMT_ALLOC:
    if (tw_tensor_held(stmt->alloc.buffer) == cutter->focus)
      return stmt;
    tw_tensors_add(cutter->arena, &cutter->trusted, stmt->alloc.buffer);
    return stmt->body;
  default: return stmt;
  }
}

/* The iterations of the loops around a statement. */
typedef struct {
  TwAffine affine;
  isl_set *where;
} Around;

static Around narrow(Around around, const TwExpr *condition, bool truth) {
  around.where =
      tw_set_keep(around.affine.arena,
                  tw_affine_narrow(&around.affine, isl_set_copy(around.where), condition, truth));
  return around;
}

static Around enter(Around around, const TwFor *loop) {
  around.where = tw_set_keep(around.affine.arena,
                             tw_affine_enter_loop(&around.affine, isl_set_copy(around.where),
                                                  loop->var, loop->begin, loop->end));
  return around;
}

static bool is_always(Around around, const TwExpr *condition, bool truth) {
  around = narrow(around, condition, !truth);
  return around.affine.unknowns.count == 0 && tw_set_is_empty(isl_set_copy(around.where));
}

/* Without this, each merge would double the start of a loop. */
static const TwExpr *decide_select(const TwExpr *expr, void *data) {
  const Around *around = data;
  for (int truth = 0; expr->op == TW_OP_SELECT && truth < 2; truth++)
    if (is_always(*around, expr->args.at[0], truth))
      return expr->args.at[truth ? 1 : 2];
  return expr;
}

/* A select in `value` is taken case by case, which decides those of `expr`. */
static const TwExpr *evaluate_at(Around around, const TwExpr *expr, const TwVar *var,
                                 const TwExpr *value) {
  TwArena *arena = around.affine.arena;
  const TwExpr *const *args = value->args.at;
  if (value->op == TW_OP_SELECT)
    return tw_select(arena, args[0], evaluate_at(narrow(around, args[0], true), expr, var, args[1]),
                     evaluate_at(narrow(around, args[0], false), expr, var, args[2]));
  TwRewriter decider = {arena, .after_expr = decide_select, .data = &around};
  return tw_canonical(arena, tw_expr_rewrite(tw_expr_replace(arena, expr, var, value), &decider));
}

/* Whether the body of `outer` is one loop, which alone uses its variable, and resumes across it. */
static bool is_resumed_across(Around around, const TwStmt *outer) {
  TwArena *arena = around.affine.arena;
  const TwStmt *inner = outer->body;
  const TwVar *var = outer->loop.var;
  if (!tw_stmt_is_loop(outer, TW_LOOP_SERIAL) || !tw_stmt_is_loop(inner, TW_LOOP_SERIAL) ||
      outer->loop.is_reduction || inner->loop.is_reduction ||
      !tw_expr_uses_var(inner->loop.begin, var) ||
      tw_stmt_replace(arena, inner->body, var, tw_int(arena, 0)) != inner->body)
    return false;
  const TwExpr *value = tw_var(arena, var);
  const TwExpr *stop = tw_expr_replace(arena, inner->loop.end, var, tw_offset(arena, value, -1));
  Around inside = enter(around, &outer->loop);
  return is_always(inside, tw_binary(arena, TW_OP_LE, inner->loop.begin, inner->loop.end), true) &&
         is_always(narrow(inside, tw_binary(arena, TW_OP_GT, value, outer->loop.begin), true),
                   tw_binary(arena, TW_OP_EQ, inner->loop.begin, stop), true);
}

static const TwStmt *merge_stmt(Around around, const TwStmt *stmt);

static const TwStmt *merge_pair(Around around, const TwStmt *outer) {
  TwArena *arena = around.affine.arena;
  const TwFor *first = &outer->loop;
  const TwExpr *runs = tw_binary(arena, TW_OP_LT, first->begin, first->end);
  Around running = narrow(around, runs, true);
  TwFor loop = outer->body->loop;
  loop.begin = evaluate_at(running, loop.begin, first->var, first->begin);
  loop.end = evaluate_at(running, loop.end, first->var, tw_offset(arena, first->end, -1));
  bool always_runs = is_always(around, runs, true);
  const TwStmt *merged = merge_stmt(always_runs ? around : running,
                                    tw_for(arena, outer->body->origin, loop, outer->body->body));
  return tw_if(arena, outer->origin, always_runs ? NULL : runs, merged, NULL);
}

static const TwStmt *merge_stmt(Around around, const TwStmt *stmt) {
  TwArena *arena = around.affine.arena;
  bool has_resumed_loop = false;
  tw_stmt_visit(stmt, &(TwVisitor){find_resumed_loop, .data = &has_resumed_loop});
  if (!has_resumed_loop)
    return stmt;
  if (stmt->kind == TW_STMT_BLOCK) {
    TwStmts items = tw_list_copy(arena, stmt->block);
    for (int i = 0; i < items.count; i++)
      items.at[i] = merge_stmt(around, items.at[i]);
    return tw_block(arena, items);
  }
  if (stmt->kind == TW_STMT_IF && !stmt->branch.otherwise)
    around = narrow(around, stmt->branch.test, true);
  if (stmt->kind != TW_STMT_FOR)
    return tw_stmt_with_body(arena, stmt, merge_stmt(around, stmt->body));
  if (!is_resumed_across(around, stmt))
    stmt = tw_stmt_with_body(arena, stmt, merge_stmt(enter(around, &stmt->loop), stmt->body));
  return is_resumed_across(around, stmt) ? merge_pair(around, stmt) : stmt;
}

static const TwFunc *cut_slice(Around top, const TwFunc *func, const TwTensor *focus) {
  TwArena *arena = top.affine.arena;
  Cutter cutter = {arena, focus, .trusted = {0}};
  const TwStmt *body =
      tw_stmt_rewrite(func->body, &(TwRewriter){arena, .after_stmt = cut_stmt, .data = &cutter});
  isl_ctx_reset_operations(top.affine.ctx);
  body = merge_stmt(top, body);
  for (int i = 0; i < cutter.trusted.count; i++)
    body = tw_alloc(arena, (TwOrigin){0}, cutter.trusted.at[i], body);
  return tw_func_with_body(arena, func, body);
}

bool tw_prove_in_slices(TwArena *arena, const TwFunc *func, GCancellable *cancellable) {
  bool has_resumed_loop = false;
  tw_stmt_visit(func->body, &(TwVisitor){find_resumed_loop, .data = &has_resumed_loop});
  if (!has_resumed_loop)
    return false;
  SliceSurvey survey = {arena, .held = tw_list_copy(arena, func->kernel->outputs)};
  tw_stmt_visit(func->body, &(TwVisitor){survey_stmt, NULL, survey_expr, .data = &survey});
  if (survey.has_search)
    return false;
  g_autoptr(isl_ctx) ctx = tw_isl_ctx_new(OPERATIONS_PER_SLICE);
  g_autoptr(TwArena) scratch = tw_arena_new();
  Around top = {.affine = {.ctx = ctx, scratch, func->kernel->sizes}};
  top.where = tw_set_keep(scratch, tw_affine_start(&top.affine, func->assumptions));
  for (int i = 0; i < survey.held.count; i++)
    if (!tw_attempt_slice(cut_slice(top, func, survey.held.at[i]), survey.held.at[i], cancellable))
      return false;
  return true;
}
