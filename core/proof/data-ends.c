/* In y[i] = sum(start[i] <= p < start[i + 1], …) each row has its own bounds, which isl cannot say.
 * The proof takes p_low and p_high as two more sizes, as if all rows had the same bounds:
 *
 *   for i < M:                                  for i < M:
 *     let p_low = start[i]            gives       end[] = start[i]        claims Low[i]
 *     …                                           …
 *     for p in p_low..p_high:  y[i] += …          for p in p_low..p_high:  y[i] += …
 *
 * That holds for any data, given two things.
 * - Each `let` gives its variable the bound of the element that is updated inside it. The store
 *   in its place claims just that, of a stage that defines the bound, and is checked as usual.
 * - The variable decides nothing but which of those updates run, and what is allocated around them.
 *
 * Then a term is taken just if it is taken where all rows have the bounds of its own. And since an
 * update leaves its address with the element that it had, the other rows' bounds change nothing. */
#include "core/proof/data-ends.h"

#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/proof/canonical.h"

TwVars tw_add_data_ends(TwArena *arena, const TwKernel *kernel, TwVars sizes) {
  for (int i = 0; i < kernel->stages.count; i++)
    for (int j = 0; j < kernel->stages.at[i]->data_ends.count; j++)
      tw_append(arena, &sizes, kernel->stages.at[i]->data_ends.at[j].var);
  return sizes;
}

/* The inside of one `let`. */
typedef struct {
  TwArena *arena;
  const TwVar *var;
  const TwStage *owner;
  const TwStage *bound; /* the stage that defines the variable */
  const TwClaim *claim; /* the element of that, by the updates so far */
  bool is_decided;      /* the variable decides whether the statement at hand runs */
  bool is_in_call;
  TwTensors local; /* allocated since it began to */
} EndScope;

static bool note_update(EndScope *scope, const TwClaim *claim) {
  const TwStage *owner = scope->owner;
  if (claim->element.count != owner->axes.count ||
      claim->point.count != owner->reduction_axes.count)
    return false;
  TwClaim own = {.tensor = scope->bound->tensor};
  for (int i = 0; i < claim->element.count + claim->point.count; i++) {
    int axis = i - claim->element.count;
    const TwVar *var = (axis < 0 ? owner->axes.at[i] : owner->reduction_axes.at[axis]).var;
    if (tw_expr_uses_var(scope->bound->value, var))
      tw_append(scope->arena, &own.element,
                axis < 0 ? claim->element.at[i] : claim->point.at[axis]);
  }
  for (int i = 0; scope->claim && i < own.element.count; i++)
    if (!tw_same_canonical(scope->arena, own.element.at[i], scope->claim->element.at[i]))
      return false;
  scope->claim = tw_clone(scope->arena, TwClaim, &own);
  return true;
}

static const TwExpr *note_use(const TwExpr *expr, void *data) {
  EndScope *scope = data;
  scope->is_decided |= expr->op == TW_OP_VAR && expr->var == scope->var;
  return NULL;
}

static bool is_own(const EndScope *scope, const TwClaim *claim) {
  return claim && claim->tensor == scope->owner->tensor;
}

/* Whether it is a call that takes terms of the owner's reduction, and no mere init or copy. */
static bool calls_for_terms(const EndScope *scope, const TwStmt *stmt) {
  if (stmt->kind != TW_STMT_CALL || !is_own(scope, stmt->call.claim))
    return false;
  const TwKernel *description = stmt->call.intrinsic->description;
  if (tw_kernel_find_stage(description, description->outputs.at[0])->reduction_axes.count == 0)
    return stmt->origin.role == TW_ROLE_UPDATE;
  return stmt->call.mode != TW_CALL_INIT;
}

static bool check_write(EndScope *scope, const TwStmt *stmt) {
  if (stmt->kind == TW_STMT_CALL) {
    const TwCall *call = &stmt->call;
    if (calls_for_terms(scope, stmt))
      return note_update(scope, call->claim);
    return !scope->is_decided ||
           tw_tensors_contain(scope->local, call->operands.at[call->operands.count - 1].buffer);
  }
  if (is_own(scope, stmt->store.claim) && stmt->origin.role == TW_ROLE_UPDATE)
    return note_update(scope, stmt->store.claim);
  /* A call and the loops that stand in for it both initialise, so one of them always does. */
  return !scope->is_decided || tw_tensors_contain(scope->local, stmt->store.buffer) ||
         (scope->is_in_call && is_own(scope, stmt->store.claim));
}

static bool check_scope(EndScope *scope, const TwStmt *stmt) {
  if (!stmt)
    return true;
  EndScope outer = *scope;
  tw_stmt_rewrite_exprs(stmt, &(TwRewriter){scope->arena, .before_expr = note_use, .data = scope});
  if (stmt->kind == TW_STMT_ALLOC && scope->is_decided)
    tw_append(scope->arena, &scope->local, stmt->alloc.buffer);
  bool is_good =
      (stmt->kind != TW_STMT_STORE && stmt->kind != TW_STMT_CALL) || check_write(scope, stmt);
  if (calls_for_terms(scope, stmt)) {
    scope->is_in_call = !outer.is_decided;
    is_good &= !outer.is_decided || stmt->call.mode == TW_CALL_UPDATE;
  }
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    is_good = is_good && check_scope(scope, stmt->block.at[i]);
  is_good = is_good && check_scope(scope, stmt->body) &&
            (stmt->kind != TW_STMT_IF || check_scope(scope, stmt->branch.otherwise));
  outer.claim = scope->claim;
  *scope = outer;
  return is_good;
}

typedef struct {
  TwArena *arena;
  TwStages stages; /* the kernel's, and then those of its factorings */
  TwKernel *kernel;
  TwVars bound; /* by the lets around */
  bool has_failed;
} EndRestater;

/* A factoring hands the ends on, so the last stage that has the variable is its owner. */
static void find_owner(const EndRestater *restater, EndScope *scope) {
  for (int i = restater->stages.count - 1; !scope->owner && i >= 0; i--) {
    const TwStage *stage = restater->stages.at[i];
    for (int j = 0; j < stage->data_ends.count; j++) {
      if (stage->data_ends.at[j].var != scope->var)
        continue;
      scope->owner = stage;
      scope->bound = tw_data_end_to_stage(restater->arena, stage, stage->data_ends.at[j]);
    }
  }
}

static const TwExpr *check_bound(const TwExpr *expr, void *data) {
  EndRestater *restater = data;
  restater->has_failed |=
      expr->op == TW_OP_VAR && expr->var->is_data_end && !tw_expr_uses_any(expr, restater->bound);
  return NULL;
}

static const TwStmt *restate_let(const TwStmt *stmt, void *data) {
  EndRestater *restater = data;
  TwArena *arena = restater->arena;
  if (stmt->kind != TW_STMT_LET || !stmt->let.var->is_data_end)
    return NULL;
  EndScope scope = {arena, .var = stmt->let.var};
  find_owner(restater, &scope);
  if (!scope.owner || !check_scope(&scope, stmt->body) || !scope.claim ||
      tw_expr_uses_any(tw_var(arena, scope.var), restater->bound)) {
    restater->has_failed = true;
    return stmt;
  }
  TwVars outer = restater->bound;
  tw_append(arena, &restater->bound, scope.var);
  const TwStmt *body = tw_stmt_rewrite(
      stmt->body, &(TwRewriter){arena, restate_let, NULL, check_bound, .data = data});
  restater->bound = outer;
  tw_append(arena, &restater->kernel->stages, scope.bound);
  TwTensor *buffer = tw_new(arena, TwTensor);
  *buffer = (TwTensor){scope.var->name, TW_TENSOR_SCRATCH, TW_INDEX, .holds = scope.bound->tensor};
  TwOrigin origin = {stmt->origin.stage, NULL, stmt->origin.step, TW_ROLE_COMPUTE};
  const TwStmt *store = tw_store(arena, origin, buffer, (TwExprs){0}, stmt->let.value, scope.claim);
  return tw_sequence(arena, tw_alloc(arena, origin, buffer, store), body);
}

/* Any stage means the same with a data end for one of its axes in its conditions, so the name
 * of the variable need not be trusted. */
static void adopt_row(TwArena *arena, TwKernel *kernel, const TwStmt *let) {
  const TwVar *row = let->let.var;
  if (!row->is_data_end ||
      tw_expr_uses_any(tw_var(arena, row), tw_add_data_ends(arena, kernel, (TwVars){0})))
    return;
  for (int i = 0; i < kernel->stages.count; i++) {
    TwStage stage = *kernel->stages.at[i];
    for (int j = 0; g_strcmp0(stage.tensor->name, let->origin.stage) == 0 && j < stage.axes.count;
         j++) {
      const TwVar *axis = stage.axes.at[j].var;
      if (!g_str_equal(row->name, tw_arena_printf(arena, "%s" TW_ROW_SUFFIX, axis->name)))
        continue;
      stage.conditions = tw_list_copy(arena, stage.conditions);
      for (int k = 0; k < stage.conditions.count; k++)
        stage.conditions.at[k] =
            tw_expr_replace(arena, stage.conditions.at[k], axis, tw_var(arena, row));
      stage.data_ends = tw_list_copy(arena, stage.data_ends);
      tw_append(arena, &stage.data_ends, (TwDataEnd){row, tw_var(arena, axis)});
      kernel->stages.at[i] = tw_clone(arena, TwStage, &stage);
      return;
    }
  }
}

const TwFunc *tw_restate_data_ends(TwArena *arena, const TwFunc *func) {
  TwKernel *kernel = tw_clone(arena, TwKernel, func->kernel);
  kernel->stages = tw_list_copy(arena, kernel->stages);
  TwStmts lets = tw_stmt_list(arena, func->body, TW_STMT_LET);
  for (int i = 0; i < lets.count; i++)
    adopt_row(arena, kernel, lets.at[i]);
  if (tw_add_data_ends(arena, kernel, (TwVars){0}).count == 0)
    return func;
  EndRestater restater = {arena, tw_list_copy(arena, kernel->stages), .kernel = kernel};
  for (int i = 0; i < func->factorings.count; i++)
    tw_append(arena, &restater.stages, func->factorings.at[i].partial);
  TwFunc *result = tw_func_copy(arena, func);
  result->body = tw_stmt_rewrite(
      func->body, &(TwRewriter){arena, restate_let, NULL, check_bound, .data = &restater});
  result->kernel = restater.kernel;
  return restater.has_failed ? NULL : result;
}
