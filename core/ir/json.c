#include "core/ir/json.h"

#include "core/ir/explicit.h"
#include "core/ir/print.h"

#include <math.h>

static void put(json_object *object, const char *key, json_object *value) {
  json_object_object_add(object, key, value);
}

static void put_text(json_object *object, const char *key, const char *text) {
  g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
  if (valid)
    put(object, key, json_object_new_string(valid));
}

static void put_int(json_object *object, const char *key, int64_t value) {
  put(object, key, json_object_new_int64(value));
}

static void put_expr(json_object *object, const char *key, const TwExpr *expr) {
  if (expr)
    put(object, key, tw_expr_to_json(expr));
}

static json_object *put_array(json_object *object, const char *key) {
  json_object *array = json_object_new_array();
  put(object, key, array);
  return array;
}

static json_object *add_object(json_object *array) {
  json_object *object = json_object_new_object();
  json_object_array_add(array, object);
  return object;
}

static void put_exprs(json_object *object, const char *key, TwExprs exprs) {
  json_object *array = put_array(object, key);
  for (int i = 0; i < exprs.count; i++)
    json_object_array_add(array, tw_expr_to_json(exprs.at[i]));
}

static json_object *value_to_json(TwType type, TwValue value) {
  if (type == TW_BOOL)
    return json_object_new_boolean(value.i != 0);
  if (!tw_type_is_float(type))
    return type == TW_U64 ? json_object_new_uint64(value.i) : json_object_new_int64(value.i);
  g_autofree char *text = tw_value_format(type, value);
  return isfinite(value.f) ? json_object_new_double_s(value.f, text) : json_object_new_string(text);
}

json_object *tw_expr_to_json(const TwExpr *expr) {
  json_object *object = json_object_new_object();
  bool is_named_apart =
      expr->op == TW_OP_EXTERN || tw_op_is(expr->op, TW_OPS_CONVERSION | TW_OPS_MACHINE);
  put_text(object, "op", is_named_apart ? tw_op_name(expr->op) : tw_expr_get_operation(expr));
  put_text(object, "type", tw_type_name(expr->type));
  if (expr->lanes > 1)
    put_int(object, "lanes", expr->lanes);
  switch (expr->op) {
  case TW_OP_CONST: put(object, "value", value_to_json(expr->type, expr->value)); return object;
  case TW_OP_VAR: put_text(object, "name", expr->var->name); return object;
  case TW_OP_LOAD:
  case TW_OP_ADDRESS: put_text(object, "name", expr->tensor->name); break;
  case TW_OP_INSTRUCTION:
  case TW_OP_EXTERN: put_text(object, "name", expr->callee); break;
  case TW_OP_SHUFFLE: {
    json_object *picks = put_array(object, "picks");
    for (int i = 0; i < expr->lanes; i++)
      json_object_array_add(picks, json_object_new_int(expr->picks[i]));
    break;
  }
  default: break;
  }
  put_exprs(object, "args", expr->args);
  return object;
}

static void describe_tensor(json_object *object, const TwTensor *tensor) {
  put_text(object, "name", tensor->name);
  put_text(object, "type", tw_type_name(tensor->type));
  put_exprs(object, "shape", tensor->shape);
  if (tensor->home)
    put_text(object, "in", tensor->home->name);
  json_object *strides = tensor->strides.count ? put_array(object, "strides") : NULL;
  for (int i = 0; i < tensor->strides.count; i++)
    json_object_array_add(strides, json_object_new_string(tensor->strides.at[i]->name));
}

static void describe_origin(json_object *object, TwOrigin origin) {
  static const char *const roles[] = {
      [TW_ROLE_COMPUTE] = "compute",   [TW_ROLE_INIT] = "init",     [TW_ROLE_UPDATE] = "update",
      [TW_ROLE_COPY] = "copy",         [TW_ROLE_RELOAD] = "reload", [TW_ROLE_FILL] = "fill",
      [TW_ROLE_PREFETCH] = "prefetch", [TW_ROLE_AHEAD] = "ahead"};
  json_object *json = json_object_new_object();
  put_text(json, "stage", origin.stage);
  put_text(json, "loop", origin.loop);
  put_int(json, "step", origin.step);
  put_text(json, "role", roles[origin.role]);
  put(object, "origin", json);
}

static void describe_instructions(json_object *object, const TwStmt *store) {
  static const char *const kinds[] = {[TW_INSTRUCTION_READ] = "read",
                                      [TW_INSTRUCTION_COMPUTE] = "compute",
                                      [TW_INSTRUCTION_WRITE] = "write"};
  g_autoptr(TwArena) arena = tw_arena_new();
  TwInstructions instructions = tw_store_list_instructions(arena, store);
  json_object *array = put_array(object, "instructions");
  for (int i = 0; i < instructions.count; i++) {
    const TwInstruction *instruction = &instructions.at[i];
    json_object *json = add_object(array);
    put_text(json, "kind", kinds[instruction->kind]);
    put_text(json, "text", instruction->text);
    put_text(json, "result", instruction->result);
    put_text(json, "tensor", instruction->tensor ? instruction->tensor->name : NULL);
    json_object *inputs = put_array(json, "inputs");
    for (int j = 0; j < instruction->inputs.count; j++)
      json_object_array_add(inputs, json_object_new_int(instruction->inputs.at[j]));
  }
}

static void describe_ticket(json_object *object, TwTicket ticket) {
  put_text(object, "name", ticket.tickets->name);
  json_object_object_add(object, "slots", json_object_new_int64(ticket.tickets->slots));
  put_expr(object, "slot", ticket.slot);
}

static void describe_wait(json_object *object, const TwStmt *stmt) {
  put_text(object, "name", stmt->wait.impl->queue->name);
  if (!stmt->wait.ticket.tickets)
    return;
  json_object *ticket = json_object_new_object();
  describe_ticket(ticket, stmt->wait.ticket);
  put(object, "ticket", ticket);
}

static void describe_call(json_object *object, const TwCall *call) {
  static const char *const modes[] = {
      [TW_CALL_BODY] = "body", [TW_CALL_UPDATE] = "update", [TW_CALL_INIT] = "init"};
  put_text(object, "name", call->intrinsic->description->name);
  put_text(object, "mode", modes[call->mode]);
  put_text(object, "impl", call->impl ? call->impl->target : NULL);
  put_exprs(object, "sizes", call->sizes);
  put_exprs(object, "scalars", call->scalars);
  put_expr(object, "when", call->when);
  json_object *operands = put_array(object, "operands");
  for (int i = 0; i < call->operands.count; i++) {
    const TwOperand *operand = &call->operands.at[i];
    json_object *json = add_object(operands);
    put_text(json, "formal", operand->formal->name);
    put_text(json, "name", operand->buffer->name);
    put_exprs(json, "indices", operand->origin);
    put_exprs(json, "steps", operand->steps);
  }
  if (!call->impl || !call->impl->queue)
    return;
  put_text(object, "queue", call->impl->queue->name);
  json_object *tickets = put_array(object, "tickets");
  for (int i = 0; i < call->tickets.count; i++)
    describe_ticket(add_object(tickets), call->tickets.at[i]);
}

static void describe_own_parts(json_object *object, const TwStmt *stmt) {
  static const char *const marks[] = {[TW_LOOP_SERIAL] = "serial",
                                      [TW_LOOP_VECTOR] = "vector",
                                      [TW_LOOP_UNROLLED] = "unrolled",
                                      [TW_LOOP_PARALLEL] = "parallel"};
  G_STATIC_ASSERT(G_N_ELEMENTS(marks) == TW_LOOP_MARK_COUNT);
  static const char *const storages[] = {[TW_STORAGE_UNPLANNED] = NULL,
                                         [TW_STORAGE_STACK] = "stack",
                                         [TW_STORAGE_WORKSPACE] = "workspace"};
  switch (stmt->kind) {
  case TW_STMT_BLOCK: break;
  case TW_STMT_FOR:
    put_text(object, "name", stmt->loop.var->name);
    put_expr(object, "begin", stmt->loop.begin);
    put_expr(object, "end", stmt->loop.end);
    put_text(object, "mark", marks[stmt->loop.mark]);
    put(object, "reduction", json_object_new_boolean(stmt->loop.is_reduction));
    if (stmt->loop.depth)
      put(object, "depth", json_object_new_int(stmt->loop.depth));
    break;
  case TW_STMT_IF: put_expr(object, "test", stmt->branch.test); break;
  case TW_STMT_LET:
    put_text(object, "name", stmt->let.var->name);
    put_expr(object, "value", stmt->let.value);
    break;
  case TW_STMT_ALLOC:
    describe_tensor(object, stmt->alloc.buffer);
    put_text(object, "memory",
             stmt->alloc.buffer->memory ? stmt->alloc.buffer->memory->name : NULL);
    if (tw_buffer_has_offset(stmt->alloc.buffer)) {
      json_object_object_add(object, "offset", json_object_new_int64(stmt->alloc.offset));
      json_object_object_add(object, "bytes", json_object_new_int64(stmt->alloc.bytes));
    }
    put_text(object, "storage", storages[stmt->alloc.storage]);
    if (stmt->alloc.storage == TW_STORAGE_WORKSPACE)
      json_object_object_add(object, "slot", json_object_new_int(stmt->alloc.slot));
    break;
  case TW_STMT_STORE:
  case TW_STMT_PREFETCH:
    put_text(object, "name", stmt->store.buffer->name);
    put_exprs(object, "indices", stmt->store.indices);
    put_expr(object, "value", stmt->store.value);
    break;
  case TW_STMT_CALL: describe_call(object, &stmt->call); break;
  case TW_STMT_EVAL: put_expr(object, "value", stmt->eval); break;
  case TW_STMT_SETUP:
    put_text(object, "name", stmt->setup.text->state);
    put_exprs(object, "arguments", stmt->setup.arguments);
    break;
  case TW_STMT_WAIT: describe_wait(object, stmt); break;
  }
}

/* A block has no object of its own: every body is an array. */
static void add_stmt(json_object *array, const TwStmt *stmt, bool is_explicit) {
  for (int i = 0; stmt && stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    add_stmt(array, stmt->block.at[i], is_explicit);
  if (!stmt || stmt->kind == TW_STMT_BLOCK)
    return;
  json_object *object = add_object(array);
  g_autofree char *heading = tw_stmt_heading(stmt);
  put_text(object, "kind", tw_stmt_kind_name(stmt->kind));
  put_text(object, "text", heading);
  describe_origin(object, stmt->origin);
  describe_own_parts(object, stmt);
  if (is_explicit && stmt->kind == TW_STMT_STORE)
    describe_instructions(object, stmt);
  if (stmt->body)
    add_stmt(put_array(object, "body"), stmt->body, is_explicit);
  if (stmt->kind == TW_STMT_IF && stmt->branch.otherwise)
    add_stmt(put_array(object, "else"), stmt->branch.otherwise, is_explicit);
}

static void describe_param(json_object *object, TwParam param) {
  static const char *const kinds[] = {[TW_TENSOR_INPUT] = "input",
                                      [TW_TENSOR_OUTPUT] = "output",
                                      [TW_TENSOR_CONSTANT] = "constant",
                                      [TW_TENSOR_SCRATCH] = "scratch"};
  if (param.tensor) {
    put_text(object, "kind", kinds[param.tensor->kind]);
    describe_tensor(object, param.tensor);
  } else {
    put_text(object, "kind", param.var->type == TW_INDEX ? "size" : "scalar");
    put_text(object, "name", param.var->name);
    put_text(object, "type", tw_type_name(param.var->type));
  }
}

static void describe_data_assumptions(json_object *array, const TwKernel *kernel) {
  for (int i = 0; i < kernel->data_assumptions.count; i++) {
    json_object *object = add_object(array);
    put_text(object, "input", kernel->data_assumptions.at[i].element->name);
    put_exprs(object, "tests", TW_EXPRS(kernel->data_assumptions.at[i].test));
  }
}

json_object *tw_func_to_json(const TwFunc *func, bool is_explicit) {
  json_object *object = json_object_new_object();
  put_text(object, "name", func->name);
  json_object *params = put_array(object, "params");
  for (int i = 0; i < func->params.count; i++)
    describe_param(add_object(params), func->params.at[i]);
  json_object *constants = put_array(object, "constants");
  for (int i = 0; i < func->constants.count; i++)
    describe_tensor(add_object(constants), func->constants.at[i]);
  put_exprs(object, "assumptions", func->assumptions);
  if (func->kernel && func->kernel->data_assumptions.count > 0)
    describe_data_assumptions(put_array(object, "data_assumptions"), func->kernel);
  json_object *attrs = json_object_new_object();
  for (int i = 0; i < func->attrs.count; i++)
    put_text(attrs, func->attrs.at[i].name, func->attrs.at[i].value);
  put(object, "attrs", attrs);
  json_object *notes = put_array(object, "notes");
  for (int i = 0; i < func->notes.count; i++)
    json_object_array_add(notes, json_object_new_string(func->notes.at[i]));
  add_stmt(put_array(object, "body"), func->body, is_explicit);
  return object;
}
