/* `replace_load` and `replace_store`: single reads and writes become calls. */
#include "core/intrinsics/demands.h"
#include "core/intrinsics/description.h"
#include "core/intrinsics/mismatch.h"
#include "core/ir/walk.h"
#include "core/proof/known-data.h"

typedef struct {
  TwArena *arena;
  TwFacts *facts;
  const TwKernel *kernel;
  const TwReplacement *replacement;
  TwOrigin origin;     /* of the statement that is being rewritten */
  int temporaries;     /* made so far */
  int replaced;        /* accesses, by this replacement */
  const char *problem; /* the first */
} AccessRewrite;

/* What must run before an expression, and the one-element buffers that it fills. */
typedef struct {
  TwTensors temporaries;
  TwStmts stmts;
} Prologue;

static const TwTensor *add_temporary(AccessRewrite *rewrite, Prologue *prologue, TwType type) {
  TwTensor temporary = {.name = tw_arena_printf(rewrite->arena, "t%d", rewrite->temporaries++),
                        .kind = TW_TENSOR_SCRATCH,
                        .type = type == TW_INDEX ? TW_I64 : type};
  const TwTensor *tensor = tw_clone(rewrite->arena, TwTensor, &temporary);
  tw_append(rewrite->arena, &prologue->temporaries, tensor);
  return tensor;
}

static const TwStmt *assign(AccessRewrite *rewrite, const TwTensor *temporary,
                            const TwExpr *value) {
  return tw_store(rewrite->arena, rewrite->origin, temporary, (TwExprs){0},
                  tw_cast(rewrite->arena, temporary->type, value), NULL);
}

static const TwStmt *finish(AccessRewrite *rewrite, const Prologue *prologue, const TwStmt *last) {
  const TwStmt *stmt = tw_sequence(rewrite->arena, tw_block(rewrite->arena, prologue->stmts), last);
  for (int i = prologue->temporaries.count - 1; i >= 0; i--)
    stmt = tw_alloc(rewrite->arena, rewrite->origin, prologue->temporaries.at[i], stmt);
  return stmt;
}

static void check_operand(AccessRewrite *rewrite, const TwOperand *view, const TwDemand *demand) {
  TwFlaw flaw;
  if (rewrite->problem)
    return;
  if (view->buffer->type != view->formal->type)
    rewrite->problem = tw_arena_printf(
        rewrite->arena, _("%s is %s, but %s is %s"), rewrite->replacement->tensor,
        tw_type_name(view->buffer->type), view->formal->name, tw_type_name(view->formal->type));
  else if (!tw_check_demand(rewrite->facts, view, demand, &flaw))
    rewrite->problem = flaw.reason;
}

/* A buffer may hold a partial result here, so only inputs and tables are known. */
static void check_data(AccessRewrite *rewrite, const TwExpr *from) {
  TwDataAssumptions all = rewrite->replacement->intrinsic->description->data_assumptions;
  for (int i = 0; !rewrite->problem && i < all.count; i++)
    if (!tw_data_is_known(rewrite->kernel,
                          tw_expr_replace(rewrite->arena, all.at[i].test, all.at[i].element, from),
                          true))
      rewrite->problem =
          tw_arena_printf(rewrite->arena, _("it assumes %s, which does not follow for %s"),
                          tw_spell(rewrite->arena, all.at[i].test), rewrite->replacement->tensor);
}

/* A copy of blocks takes the store as a region with no loops. */
static const TwStmt *call_block_copy(AccessRewrite *rewrite, const TwStmt *store) {
  /* It only copies, whatever the statement that it was taken from does. */
  TwStmt *copy = tw_clone(rewrite->arena, TwStmt, store);
  copy->origin.role = TW_ROLE_COPY;
  TwRegion region = {rewrite->replacement->intrinsic, .loops = copy, .origin = store->origin,
                     .kernel = rewrite->kernel};
  g_autoptr(GError) error = NULL;
  const TwStmt *call = tw_tensorize_region(rewrite->facts, &region, &error);
  if (!rewrite->problem && !call)
    rewrite->problem = tw_error_get_mismatch(error)
                           ? tw_arena_strdup(rewrite->arena, tw_error_get_mismatch(error)->reason)
                           : tw_arena_strdup(rewrite->arena, error->message);
  return call ? call : store;
}

/* A call that copies the element `from` to the element `to`; both are loads. */
static const TwStmt *call_copy(AccessRewrite *rewrite, const TwExpr *from, const TwExpr *to) {
  TwArena *arena = rewrite->arena;
  const TwIntrinsic *intrinsic = rewrite->replacement->intrinsic;
  TwOrigin origin = {rewrite->origin.stage, NULL, rewrite->replacement->step, rewrite->origin.role};
  const TwStmt *store = tw_store_to(arena, origin, to, from);
  rewrite->replaced++;
  if (!tw_intrinsic_is_access(intrinsic))
    return call_block_copy(rewrite, store);
  TwCall call = {.intrinsic = intrinsic, .mode = TW_CALL_BODY};
  for (int i = 0; i < 2; i++) {
    const TwExpr *element = i == 0 ? from : to;
    TwOperand view = {.formal = intrinsic->demands.at[i].tensor,
                      .buffer = element->tensor,
                      .origin = element->args};
    check_operand(rewrite, &view, &intrinsic->demands.at[i]);
    tw_append(arena, &call.operands, view);
  }
  check_data(rewrite, from);
  return tw_call(arena, origin, call, store);
}

static bool is_target(const AccessRewrite *rewrite, const TwTensor *buffer) {
  return strcmp(buffer->name, rewrite->replacement->tensor) == 0;
}

static bool reads_target(const AccessRewrite *rewrite, const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (reads_target(rewrite, expr->args.at[i]))
      return true;
  return expr->op == TW_OP_LOAD && is_target(rewrite, expr->tensor);
}

static const TwExpr *lift(AccessRewrite *rewrite, Prologue *prologue, const TwExpr *expr);

static const TwStmt *lift_branch(AccessRewrite *rewrite, const TwTensor *result,
                                 const TwExpr *expr) {
  Prologue prologue = {0};
  const TwExpr *value = lift(rewrite, &prologue, expr);
  return finish(rewrite, &prologue, assign(rewrite, result, value));
}

/* A guarded read must stay guarded, so the choice becomes a branch. */
static const TwExpr *lift_choice(AccessRewrite *rewrite, Prologue *prologue, const TwExpr *expr) {
  TwArena *arena = rewrite->arena;
  const TwExpr *test = lift(rewrite, prologue, expr->args.at[0]);
  const TwExpr *yes = expr->op == TW_OP_OR ? tw_bool(arena, true) : expr->args.at[1];
  const TwExpr *no =
      expr->op == TW_OP_AND ? tw_bool(arena, false) : expr->args.at[expr->args.count - 1];
  const TwTensor *result = add_temporary(rewrite, prologue, expr->type);
  const TwStmt *then = lift_branch(rewrite, result, yes);
  const TwStmt *otherwise = lift_branch(rewrite, result, no);
  tw_append(arena, &prologue->stmts, tw_if(arena, rewrite->origin, test, then, otherwise));
  return tw_cast(arena, expr->type, tw_load(arena, result, (TwExprs){0}));
}

static TwExprs lift_all(AccessRewrite *rewrite, Prologue *prologue, TwExprs exprs) {
  TwExprs lifted = tw_list_copy(rewrite->arena, exprs);
  for (int i = 0; i < lifted.count; i++)
    lifted.at[i] = lift(rewrite, prologue, lifted.at[i]);
  return lifted;
}

static const TwExpr *lift(AccessRewrite *rewrite, Prologue *prologue, const TwExpr *expr) {
  TwArena *arena = rewrite->arena;
  if (!expr || !reads_target(rewrite, expr))
    return expr;
  for (int i = 1; tw_op_is(expr->op, TW_OPS_LAZY) && i < expr->args.count; i++)
    if (reads_target(rewrite, expr->args.at[i]))
      return lift_choice(rewrite, prologue, expr);
  expr = tw_expr_with_args(arena, expr, lift_all(rewrite, prologue, expr->args));
  if (expr->op != TW_OP_LOAD || !is_target(rewrite, expr->tensor))
    return expr;
  const TwExpr *value = tw_load(arena, add_temporary(rewrite, prologue, expr->type), (TwExprs){0});
  tw_append(arena, &prologue->stmts, call_copy(rewrite, expr, value));
  return value;
}

/* The scalars and addresses of a call may read too, but only where the call is made. */
static const TwStmt *replace_in_call(AccessRewrite *rewrite, const TwStmt *stmt) {
  Prologue prologue = {0};
  TwCall call = stmt->call;
  call.scalars = lift_all(rewrite, &prologue, call.scalars);
  call.operands = tw_list_copy(rewrite->arena, call.operands);
  for (int i = 0; i < call.operands.count; i++)
    call.operands.at[i].origin = lift_all(rewrite, &prologue, call.operands.at[i].origin);
  if (prologue.stmts.count == 0)
    return stmt;
  call.when = NULL;
  const TwStmt *made =
      finish(rewrite, &prologue, tw_call(rewrite->arena, stmt->origin, call, NULL));
  Prologue before = {0};
  const TwExpr *when = lift(rewrite, &before, stmt->call.when);
  return finish(rewrite, &before,
                tw_if(rewrite->arena, stmt->origin, when, made, when ? stmt->body : NULL));
}

static const TwStmt *replace_loads(const TwStmt *stmt, void *data) {
  AccessRewrite *rewrite = data;
  Prologue prologue = {0};
  TwStmt *copy = tw_clone(rewrite->arena, TwStmt, stmt);
  rewrite->origin = stmt->origin;
  if (stmt->kind == TW_STMT_CALL)
    return replace_in_call(rewrite, stmt);
  if (stmt->kind == TW_STMT_STORE)
    copy->store.value = lift(rewrite, &prologue, stmt->store.value);
  else if (stmt->kind == TW_STMT_IF)
    copy->branch.test = lift(rewrite, &prologue, stmt->branch.test);
  return prologue.stmts.count > 0 ? finish(rewrite, &prologue, copy) : stmt;
}

static const TwStmt *replace_store(const TwStmt *stmt, void *data) {
  AccessRewrite *rewrite = data;
  TwArena *arena = rewrite->arena;
  if (stmt->kind != TW_STMT_STORE || !is_target(rewrite, stmt->store.buffer))
    return stmt;
  rewrite->origin = stmt->origin;
  Prologue prologue = {0};
  const TwTensor *value = add_temporary(rewrite, &prologue, stmt->store.buffer->type);
  tw_append(arena, &prologue.stmts, assign(rewrite, value, stmt->store.value));
  return finish(
      rewrite, &prologue,
      call_copy(rewrite, tw_load(arena, value, (TwExprs){0}), tw_store_get_target(arena, stmt)));
}

static const TwStmt *replace_in_stmt(const TwStmt *stmt, void *data) {
  const AccessRewrite *rewrite = data;
  return rewrite->replacement->is_store ? replace_store(stmt, data) : replace_loads(stmt, data);
}

/* The loops inside a call run only for its short tiles. */
static const TwStmt *skip_whole_call(const TwStmt *stmt, void *data) {
  return stmt->kind == TW_STMT_CALL && !stmt->call.when ? replace_in_stmt(stmt, data) : NULL;
}

/* A device's copy, which may be the only way to reach one element there. */
static bool is_transfer(const TwIntrinsic *intrinsic) {
  bool names_device = false;
  for (int i = 0; i < intrinsic->demands.count; i++)
    names_device |= tw_is_device(intrinsic->demands.at[i].memory);
  return names_device && tw_intrinsic_count_read_tensors(intrinsic) == 1;
}

static const TwStmt *apply(AccessRewrite *rewrite, const TwStmt *body, GError **error) {
  const TwReplacement *replacement = rewrite->replacement;
  const char *name = replacement->intrinsic->description->name;
  if (!tw_intrinsic_is_access(replacement->intrinsic) && !is_transfer(replacement->intrinsic)) {
    tw_fail(error, TW_ERROR_REFUSED, NULL,
            _("%s must copy one element, as in `intrinsic %s(p: f32[]) -> v { v[] = p[] }`; to "
              "replace whole loops, use tensorize"),
            name, name);
    return NULL;
  }
  rewrite->replaced = 0;
  body = tw_stmt_rewrite(
      body, &(TwRewriter){rewrite->arena, skip_whole_call, replace_in_stmt, .data = rewrite});
  if (rewrite->problem)
    tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s does not fit: %s"), name, rewrite->problem);
  else if (rewrite->replaced == 0)
    tw_fail(error, TW_ERROR_REFUSED, NULL,
            replacement->is_store ? _("no single write of %s is left for %s to replace")
                                  : _("no single read of %s is left for %s to replace"),
            replacement->tensor, name);
  return rewrite->problem || rewrite->replaced == 0 ? NULL : body;
}

const TwFunc *tw_replace_accesses(const TwFunc *func, TwReplacements replacements, GError **error) {
  if (replacements.count == 0)
    return func;
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(func->arena, func);
  AccessRewrite rewrite = {.arena = func->arena, .facts = facts, .kernel = func->kernel};
  const TwStmt *body = func->body;
  for (int i = 0; body && i < replacements.count; i++) {
    rewrite.replacement = &replacements.at[i];
    body = apply(&rewrite, body, error);
  }
  return body ? tw_settle_demands(tw_func_with_body(func->arena, func, body)) : NULL;
}
