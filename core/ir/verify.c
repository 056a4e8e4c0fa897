#include "core/ir/verify.h"

#include "core/ir/print.h"

typedef struct {
  const TwFunc *func;
  GHashTable *scope; /* variables and tensors */
  TwForm form;
  const TwStmt *concurrent; /* the outermost such loop around the statement, or NULL */
  char *fault;              /* the first one */
} Verifier;

static bool verify_stmt(Verifier *verifier, const TwStmt *stmt);

G_GNUC_PRINTF(2, 3) static bool fault(Verifier *verifier, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  verifier->fault = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return false;
}

static bool is_in_scope(Verifier *verifier, const void *thing, const char *name) {
  return g_hash_table_contains(verifier->scope, thing) ||
         fault(verifier, _("%s is used where it is not defined"), name);
}

static bool define(Verifier *verifier, const void *thing, const char *name) {
  return g_hash_table_add(verifier->scope, (void *)thing) ||
         fault(verifier, _("%s is defined inside its own definition"), name);
}

static const char *name_type(TwType type) {
  return type == TW_INDEX ? "index" : tw_type_name(type);
}

static bool has_type(Verifier *verifier, const TwExpr *expr, TwType type, int lanes) {
  if (expr->type == type && expr->lanes == lanes)
    return true;
  g_autofree char *text = tw_expr_to_text(expr);
  if (expr->type != type)
    return fault(verifier, _("%s has the type %s where %s is needed"), text, name_type(expr->type),
                 name_type(type));
  return fault(verifier, _("%s has %d lanes where %d are needed"), text, expr->lanes, lanes);
}

static bool verify_access(Verifier *verifier, const TwTensor *tensor, TwExprs indices, int lanes) {
  int wanted = verifier->form & TW_FORM_FLAT ? 1 : tensor->shape.count;
  /* Until it is flattened, a view may be seen with fewer strides. */
  bool is_stand_in = tensor->kind != TW_TENSOR_SCRATCH && tensor->holds &&
                     tensor->holds->strides.count > 0 && !(verifier->form & TW_FORM_FLAT);
  if (!is_in_scope(verifier, is_stand_in ? tensor->holds : tensor, tensor->name))
    return false;
  if (indices.count != wanted)
    return fault(verifier, _("%s is given %d indices where it takes %d"), tensor->name,
                 indices.count, wanted);
  for (int i = 0; i < indices.count; i++)
    if (!has_type(verifier, indices.at[i], TW_INDEX, lanes))
      return false;
  return true;
}

bool tw_is_identifier(const char *name) {
  return name && *name && !g_ascii_isdigit(*name) &&
         !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

static bool verify_operation(Verifier *verifier, const TwExpr *expr) {
  TwOp op = expr->op;
  if (expr->args.count != tw_ops[op].arity)
    return fault(verifier, _("“%s” is given %d operands where it takes %d"), tw_op_name(op),
                 expr->args.count, tw_ops[op].arity);
  TwType type =
      tw_op_is(op, TW_OPS_CONVERSION | TW_OPS_COMPARISON) ? expr->args.at[0]->type : expr->type;
  if (op == TW_OP_BITCAST && (tw_types[type].bits != tw_types[expr->type].bits ||
                              tw_type_is_float(type) == tw_type_is_float(expr->type)))
    return fault(verifier, _("“%s” does not take %s"), tw_op_name(op), name_type(type));
  int lanes = tw_op_is(op, TW_OPS_LANES) ? 1 : expr->lanes;
  for (int i = 0; i < expr->args.count; i++)
    if (!has_type(verifier, expr->args.at[i], op == TW_OP_SELECT && i == 0 ? TW_BOOL : type, lanes))
      return false;
  return tw_op_takes(op, type) ||
         fault(verifier, _("“%s” does not take %s"), tw_op_name(op), name_type(type));
}

static bool verify_shuffle(Verifier *verifier, const TwExpr *expr) {
  int lanes = expr->args.at[0]->lanes;
  for (int i = 0; i < expr->args.count; i++)
    if (!has_type(verifier, expr->args.at[i], expr->type, lanes))
      return false;
  for (int i = 0; i < expr->lanes; i++)
    if (expr->picks[i] < 0 || expr->picks[i] >= expr->args.count * lanes)
      return fault(verifier, _("a shuffle picks a lane that its vectors lack"));
  return true;
}

static bool verify_expr(Verifier *verifier, const TwExpr *expr, bool may_be_address) {
  if (!expr)
    return fault(verifier, _("an expression is missing"));
  for (int i = 0; i < expr->args.count; i++)
    if (!verify_expr(verifier, expr->args.at[i], expr->op == TW_OP_EXTERN))
      return false;
  if (expr->op == TW_OP_ADDRESS && !may_be_address)
    return fault(verifier, _("an address in %s is not an argument of a C function"),
                 expr->tensor->name);
  switch (expr->op) {
  case TW_OP_CONST: return true;
  case TW_OP_CANDIDATE: return has_type(verifier, expr->args.at[1], TW_INDEX, 1);
  case TW_OP_SHUFFLE: return verify_shuffle(verifier, expr);
  case TW_OP_INSTRUCTION:
    return expr->lanes > 1 || expr->args.at[0]->op == TW_OP_VAR ||
           fault(verifier, _("the operand of %s is not a variable"), expr->callee);
  case TW_OP_EXTERN:
    return expr->lanes == 1 ||
           fault(verifier, _("the C function %s is given a vector"), expr->callee);
  case TW_OP_VAR: return is_in_scope(verifier, expr->var, expr->var->name);
  case TW_OP_LOAD:
  case TW_OP_ADDRESS: return verify_access(verifier, expr->tensor, expr->args, expr->lanes);
  default: return verify_operation(verifier, expr);
  }
}

static bool verify_scalar(Verifier *verifier, const TwExpr *expr, TwType type) {
  return verify_expr(verifier, expr, false) && has_type(verifier, expr, type, 1);
}

static bool verify_all(Verifier *verifier, TwExprs exprs) {
  for (int i = 0; i < exprs.count; i++)
    if (!verify_expr(verifier, exprs.at[i], false))
      return false;
  return true;
}

static bool verify_store(Verifier *verifier, const TwStmt *stmt) {
  const TwTensor *buffer = stmt->store.buffer;
  const TwExpr *value = stmt->store.value;
  if (!verify_all(verifier, stmt->store.indices))
    return false;
  if (stmt->kind == TW_STMT_PREFETCH)
    return verify_access(verifier, buffer, stmt->store.indices, 1);
  if (tw_tensor_is_given(buffer))
    return fault(verifier, _("%s is written, but is read-only"), buffer->name);
  return verify_expr(verifier, value, false) &&
         has_type(verifier, value, buffer->type, value->lanes) &&
         verify_access(verifier, buffer, stmt->store.indices, value->lanes);
}

/* The counters of a queue belong to one thread. */
static bool verify_queue(Verifier *verifier, const TwQueue *queue) {
  return !queue || !verifier->concurrent ||
         fault(verifier, _("the queue %s is used in the loop %s, whose iterations run at once"),
               queue->name, verifier->concurrent->loop.var->name);
}

static bool verify_call(Verifier *verifier, const TwCall *call) {
  if ((verifier->form & TW_FORM_SELECTED) && !call->impl)
    return fault(verifier, _("a call of %s is still abstract"), call->intrinsic->description->name);
  for (int i = 0; i < call->operands.count; i++) {
    const TwOperand *operand = &call->operands.at[i];
    if (!verify_all(verifier, operand->origin) || !verify_all(verifier, operand->steps) ||
        !verify_access(verifier, operand->buffer, operand->origin, 1))
      return false;
  }
  for (int i = 0; i < call->tickets.count; i++)
    if (!verify_scalar(verifier, call->tickets.at[i].slot, TW_INDEX))
      return false;
  return (!call->impl || verify_queue(verifier, call->impl->queue)) &&
         verify_all(verifier, call->sizes) && verify_all(verifier, call->scalars) &&
         (!call->when || verify_scalar(verifier, call->when, TW_BOOL));
}

static bool is_of_sizes(const TwFunc *func, const TwExpr *expr) {
  for (int i = 0; expr->op == TW_OP_VAR && i < func->params.count; i++)
    if (func->params.at[i].var == expr->var)
      return true;
  for (int i = 0; i < expr->args.count; i++)
    if (!is_of_sizes(func, expr->args.at[i]))
      return false;
  return expr->op != TW_OP_VAR && expr->op != TW_OP_LOAD && expr->op != TW_OP_EXTERN;
}

static bool verify_alloc(Verifier *verifier, const TwStmt *stmt) {
  const TwTensor *buffer = stmt->alloc.buffer;
  if ((verifier->form & TW_FORM_PLANNED) && stmt->alloc.storage == TW_STORAGE_UNPLANNED)
    return fault(verifier, _("%s has no storage"), buffer->name);
  for (int i = 0; i < buffer->shape.count; i++)
    if (!verify_scalar(verifier, buffer->shape.at[i], TW_INDEX))
      return false;
  for (int i = 0; i < buffer->shape.count; i++)
    if (!is_of_sizes(verifier->func, buffer->shape.at[i]))
      return fault(verifier, _("the shape of %s depends on more than the sizes"), buffer->name);
  if (buffer->kind != TW_TENSOR_SCRATCH)
    return fault(verifier, _("%s is allocated, but is not scratch"), buffer->name);
  return define(verifier, buffer, buffer->name);
}

/* Checks the statement's own parts, and brings what it binds into scope. */
static bool enter_stmt(Verifier *verifier, const TwStmt *stmt) {
  switch (stmt->kind) {
  case TW_STMT_BLOCK: return true;
  case TW_STMT_FOR:
    if (stmt->loop.var->type != TW_INDEX)
      return fault(verifier, _("the loop variable %s is not an index"), stmt->loop.var->name);
    return verify_scalar(verifier, stmt->loop.begin, TW_INDEX) &&
           verify_scalar(verifier, stmt->loop.end, TW_INDEX) &&
           define(verifier, stmt->loop.var, stmt->loop.var->name);
  case TW_STMT_IF: return verify_scalar(verifier, stmt->branch.test, TW_BOOL);
  case TW_STMT_LET:
    return verify_expr(verifier, stmt->let.value, false) &&
           has_type(verifier, stmt->let.value, stmt->let.var->type, stmt->let.var->lanes) &&
           define(verifier, stmt->let.var, stmt->let.var->name);
  case TW_STMT_ALLOC: return verify_alloc(verifier, stmt);
  case TW_STMT_STORE:
  case TW_STMT_PREFETCH: return verify_store(verifier, stmt);
  case TW_STMT_CALL: return verify_call(verifier, &stmt->call);
  case TW_STMT_SETUP:
    for (int i = 0; i < stmt->setup.arguments.count; i++)
      if (!verify_expr(verifier, stmt->setup.arguments.at[i], true))
        return false;
    return true;
  case TW_STMT_WAIT:
    return verify_queue(verifier, stmt->wait.impl->queue) &&
           (!stmt->wait.ticket.tickets ||
            verify_scalar(verifier, stmt->wait.ticket.slot, TW_INDEX));
  case TW_STMT_EVAL:
    return verify_expr(verifier, stmt->eval, false) &&
           (stmt->eval->op == TW_OP_EXTERN ||
            fault(verifier, _("only a call of a C function can stand as a statement")));
  }
  return true;
}

static bool verify_stmt(Verifier *verifier, const TwStmt *stmt) {
  if (!stmt)
    return true;
  if (!enter_stmt(verifier, stmt)) {
    g_autofree char *bare = verifier->fault;
    return stmt->origin.stage ? fault(verifier, _("%s, in stage %s"), bare, stmt->origin.stage)
                              : fault(verifier, "%s", bare);
  }
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    if (!verify_stmt(verifier, stmt->block.at[i]))
      return false;
  const TwStmt *outer = verifier->concurrent;
  if (!outer && stmt->kind == TW_STMT_FOR && tw_loop_marks[stmt->loop.mark].is_concurrent)
    verifier->concurrent = stmt;
  if (!verify_stmt(verifier, stmt->body))
    return false;
  verifier->concurrent = outer;
  g_hash_table_remove(verifier->scope, tw_stmt_get_declared(stmt));
  return stmt->kind != TW_STMT_IF || verify_stmt(verifier, stmt->branch.otherwise);
}

static bool verify_signature(Verifier *verifier, const TwFunc *func) {
  for (int i = 0; i < func->params.count; i++) {
    TwParam param = func->params.at[i];
    if (param.var ? !define(verifier, param.var, param.var->name)
                  : !define(verifier, param.tensor, param.tensor->name))
      return false;
    for (int d = 0; param.tensor && d < param.tensor->strides.count; d++)
      g_hash_table_add(verifier->scope, (void *)param.tensor->strides.at[d]);
  }
  for (int i = 0; i < func->params.count; i++)
    if (func->params.at[i].tensor && !verify_all(verifier, func->params.at[i].tensor->shape))
      return false;
  for (int i = 0; i < func->constants.count; i++)
    g_hash_table_add(verifier->scope, (void *)func->constants.at[i]);
  return verify_all(verifier, func->assumptions);
}

bool tw_func_verify(const TwFunc *func, TwForm form, GError **error) {
  g_autoptr(GHashTable) scope = g_hash_table_new(NULL, NULL);
  Verifier verifier = {func, scope, form, NULL, NULL};
  if (verify_signature(&verifier, func) && verify_stmt(&verifier, func->body))
    return true;
  g_autofree char *text = verifier.fault;
  return tw_fail(error, TW_ERROR_PASS, NULL, "%s", text);
}
