#include "core/ir/expr.h"

#include <string.h>

const TwVar *tw_var_new(TwArena *arena, const char *name, TwType type) {
  TwVar *var = tw_new(arena, TwVar);
  *var = (TwVar){tw_arena_strdup(arena, name), type, .lanes = 1};
  return var;
}

/* Names and not addresses are hashed, so that no order of a table differs from run to run. */
static guint hash_payload(const TwExpr *expr) {
  switch (expr->op) {
  case TW_OP_SHUFFLE: return (guint)(expr->picks[0] + 131 * expr->picks[expr->lanes - 1]);
  case TW_OP_CONST: return (guint)(expr->value.i ^ (expr->value.i >> 32));
  case TW_OP_VAR: return g_str_hash(expr->var->name);
  case TW_OP_LOAD:
  case TW_OP_ADDRESS: return g_str_hash(expr->tensor->name);
  case TW_OP_INSTRUCTION:
  case TW_OP_EXTERN: return g_str_hash(expr->callee);
  default: return 0;
  }
}

static const TwExpr *finish(TwArena *arena, TwExpr draft, TwExprs args) {
  bool sets_lanes =
      draft.op == TW_OP_VAR || tw_op_is(draft.op, TW_OPS_LANES | TW_OPS_SHUFFLE | TW_OPS_MACHINE);
  draft.lanes = sets_lanes ? MAX(draft.lanes, 1) : 1;
  draft.args = tw_list_copy(arena, args);
  draft.hash = hash_payload(&draft) * 61 + draft.op * 16 + draft.type;
  for (int i = 0; i < args.count; i++) {
    draft.hash = (draft.hash ^ args.at[i]->hash) * 16777619U + (draft.hash >> 15);
    if (!sets_lanes)
      draft.lanes = MAX(draft.lanes, args.at[i]->lanes);
  }
  return tw_clone(arena, TwExpr, &draft);
}

const TwExpr *tw_const(TwArena *arena, TwType type, TwValue value) {
  return finish(arena, (TwExpr){.op = TW_OP_CONST, .type = type, .value = value}, (TwExprs){0});
}

const TwExpr *tw_int(TwArena *arena, int64_t value) {
  /* Most nodes that are ever built are small constants, so those are shared. */
  enum { LEAST = -16, COUNT = 288 };
  static TwExpr small[COUNT];
  static gsize is_ready;
  if (value < LEAST || value >= LEAST + COUNT)
    return tw_const(arena, TW_INDEX, (TwValue){.i = value});
  if (g_once_init_enter(&is_ready)) {
    for (int i = 0; i < COUNT; i++)
      small[i] = *tw_const(arena, TW_INDEX, (TwValue){.i = LEAST + i});
    g_once_init_leave(&is_ready, 1);
  }
  return &small[value - LEAST];
}

const TwExpr *tw_bool(TwArena *arena, bool value) {
  return tw_const(arena, TW_BOOL, (TwValue){.i = value});
}

const TwExpr *tw_var(TwArena *arena, const TwVar *var) {
  TwExpr draft = {.op = TW_OP_VAR, .type = var->type, .lanes = var->lanes, .var = var};
  return finish(arena, draft, (TwExprs){0});
}

const TwExpr *tw_load_at(TwArena *arena, const TwTensor *tensor, TwExprs indices,
                         const TwLocation *where) {
  TwExpr draft = {.op = TW_OP_LOAD, .type = tensor->type, .tensor = tensor};
  draft.where = where ? tw_clone(arena, TwLocation, where) : NULL;
  return finish(arena, draft, indices);
}

const TwExpr *tw_load(TwArena *arena, const TwTensor *tensor, TwExprs indices) {
  return tw_load_at(arena, tensor, indices, NULL);
}

const TwExpr *tw_address(TwArena *arena, const TwTensor *tensor, TwExprs indices) {
  TwExpr draft = {.op = TW_OP_ADDRESS, .type = tensor->type, .tensor = tensor};
  return finish(arena, draft, indices);
}

const TwExpr *tw_cast(TwArena *arena, TwType type, const TwExpr *value) {
  if (value->type == type)
    return value;
  return finish(arena, (TwExpr){.op = TW_OP_CAST, .type = type}, TW_EXPRS(value));
}

const TwExpr *tw_cast_folded(TwArena *arena, TwType type, const TwExpr *value) {
  if (value->op == TW_OP_CONST && value->type != type)
    return tw_const(arena, type, tw_value_cast(value->type, type, value->value));
  return tw_cast(arena, type, value);
}

const TwExpr *tw_bitcast(TwArena *arena, TwType type, const TwExpr *value) {
  bool is_float = tw_type_is_float(type);
  if (value->type == type || (!is_float && !tw_type_is_float(value->type)))
    return tw_cast(arena, type, value);
  if (is_float && tw_type_is_float(value->type))
    value = tw_bitcast(arena, tw_integer_type(tw_type_size(value->type), false), value);
  return finish(arena, (TwExpr){.op = TW_OP_BITCAST, .type = type}, TW_EXPRS(value));
}

const TwExpr *tw_unary(TwArena *arena, TwOp op, const TwExpr *a) {
  return finish(arena, (TwExpr){.op = op, .type = a->type}, TW_EXPRS(a));
}

const TwExpr *tw_binary(TwArena *arena, TwOp op, const TwExpr *a, const TwExpr *b) {
  TwType type = tw_op_is_comparison(op) ? TW_BOOL : a->type;
  return finish(arena, (TwExpr){.op = op, .type = type}, TW_EXPRS(a, b));
}

const TwExpr *tw_select(TwArena *arena, const TwExpr *test, const TwExpr *yes, const TwExpr *no) {
  return finish(arena, (TwExpr){.op = TW_OP_SELECT, .type = yes->type}, TW_EXPRS(test, yes, no));
}

const TwExpr *tw_ramp(TwArena *arena, const TwExpr *base, const TwExpr *stride, int lanes) {
  TwExpr draft = {.op = TW_OP_RAMP, .type = base->type, .lanes = lanes};
  return finish(arena, draft, TW_EXPRS(base, stride));
}

const TwExpr *tw_broadcast(TwArena *arena, const TwExpr *value, int lanes) {
  TwExpr draft = {.op = TW_OP_BROADCAST, .type = value->type, .lanes = lanes};
  return finish(arena, draft, TW_EXPRS(value));
}

const TwExpr *tw_shuffle(TwArena *arena, TwExprs vectors, const int *picks, int lanes) {
  TwExpr draft = {.op = TW_OP_SHUFFLE, .type = vectors.at[0]->type, .lanes = lanes};
  draft.picks = tw_arena_copy(arena, picks, sizeof *picks * (size_t)lanes);
  return finish(arena, draft, vectors);
}

const TwExpr *tw_extern(TwArena *arena, TwType type, const char *callee, TwExprs args) {
  TwExpr draft = {.op = TW_OP_EXTERN, .type = type, .callee = tw_arena_strdup(arena, callee)};
  return finish(arena, draft, args);
}

const TwExpr *tw_instruction(TwArena *arena, const char *name, TwType type, int lanes,
                             TwExprs args) {
  TwExpr draft = {.op = TW_OP_INSTRUCTION, .type = type, .lanes = lanes, .callee = name};
  return finish(arena, draft, args);
}

const TwExpr *tw_expr_with_args(TwArena *arena, const TwExpr *expr, TwExprs args) {
  bool is_same = args.count == expr->args.count;
  for (int i = 0; is_same && i < args.count; i++)
    is_same = args.at[i] == expr->args.at[i];
  return is_same ? expr : finish(arena, *expr, args);
}

static const TwExpr *fold(TwArena *arena, TwOp op, const TwExpr *a, const TwExpr *b) {
  if (tw_expr_is_int(a, NULL) && tw_expr_is_int(b, NULL))
    return tw_const(arena, a->type, tw_op_apply(op, a->type, a->value, b->value));
  return tw_binary(arena, op, a, b);
}

const TwExpr *tw_add(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  if (tw_expr_equals_int(a, 0))
    return b;
  return tw_expr_equals_int(b, 0) ? a : fold(arena, TW_OP_ADD, a, b);
}

const TwExpr *tw_sub(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  return tw_expr_equals_int(b, 0) ? a : fold(arena, TW_OP_SUB, a, b);
}

const TwExpr *tw_mul(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  if (tw_expr_equals_int(a, 1) || tw_expr_equals_int(b, 0))
    return b;
  if (tw_expr_equals_int(b, 1) || tw_expr_equals_int(a, 0))
    return a;
  return fold(arena, TW_OP_MUL, a, b);
}

const TwExpr *tw_min(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  return tw_expr_equal(a, b) ? a : fold(arena, TW_OP_MIN, a, b);
}

const TwExpr *tw_max(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  return tw_expr_equal(a, b) ? a : fold(arena, TW_OP_MAX, a, b);
}

const TwExpr *tw_offset(TwArena *arena, const TwExpr *a, int64_t amount) {
  if (amount < 0 && amount != INT64_MIN)
    return tw_sub(arena, a, tw_int(arena, -amount));
  return tw_add(arena, a, tw_int(arena, amount));
}

const TwExpr *tw_scale(TwArena *arena, const TwExpr *a, int64_t factor) {
  return tw_mul(arena, tw_int(arena, factor), a);
}

const TwExpr *tw_and(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  if (!a || tw_expr_equals_int(a, 1))
    return b ? b : a;
  return !b || tw_expr_equals_int(b, 1) ? a : fold(arena, TW_OP_AND, a, b);
}

const TwExpr *tw_and_all(TwArena *arena, TwExprs conditions) {
  const TwExpr *all = NULL;
  for (int i = 0; i < conditions.count; i++)
    all = tw_and(arena, all, conditions.at[i]);
  return all;
}

bool tw_expr_is_int(const TwExpr *expr, int64_t *value) {
  if (expr->op != TW_OP_CONST || tw_type_is_float(expr->type))
    return false;
  if (value)
    *value = expr->value.i;
  return true;
}

bool tw_expr_equals_int(const TwExpr *expr, int64_t value) {
  return tw_expr_is_int(expr, NULL) && expr->value.i == value;
}

static bool payloads_equal(const TwExpr *a, const TwExpr *b) {
  switch (a->op) {
  case TW_OP_CONST: return a->value.i == b->value.i;
  case TW_OP_VAR: return a->var == b->var;
  case TW_OP_LOAD:
  case TW_OP_ADDRESS: return a->tensor == b->tensor;
  case TW_OP_SHUFFLE: return memcmp(a->picks, b->picks, sizeof(int) * (size_t)a->lanes) == 0;
  case TW_OP_INSTRUCTION:
  case TW_OP_EXTERN: return strcmp(a->callee, b->callee) == 0;
  default: return true;
  }
}

gboolean tw_expr_equal(gconstpointer a, gconstpointer b) {
  const TwExpr *x = a;
  const TwExpr *y = b;
  return x == y ||
         (x && y && x->hash == y->hash && x->op == y->op && x->type == y->type &&
          x->lanes == y->lanes && payloads_equal(x, y) && tw_exprs_equal(x->args, y->args));
}

guint tw_expr_hash(gconstpointer expr) {
  return ((const TwExpr *)expr)->hash;
}

bool tw_exprs_equal(TwExprs a, TwExprs b) {
  for (int i = 0; a.count == b.count && i < a.count; i++)
    if (!tw_expr_equal(a.at[i], b.at[i]))
      return false;
  return a.count == b.count;
}

int tw_exprs_find(TwExprs exprs, const TwExpr *expr) {
  for (int i = 0; i < exprs.count; i++)
    if (tw_expr_equal(exprs.at[i], expr))
      return i;
  return -1;
}

bool tw_tensors_contain(TwTensors tensors, const TwTensor *tensor) {
  for (int i = 0; i < tensors.count; i++)
    if (tensors.at[i] == tensor)
      return true;
  return false;
}

void tw_tensors_add(TwArena *arena, TwTensors *tensors, const TwTensor *tensor) {
  if (!tw_tensors_contain(*tensors, tensor))
    tw_append(arena, tensors, tensor);
}

const TwBinding *tw_bindings_find(TwBindings bindings, const TwVar *var) {
  for (int i = bindings.count - 1; i >= 0; i--)
    if (bindings.at[i].var == var)
      return &bindings.at[i];
  return NULL;
}

bool tw_expr_evaluate(const TwExpr *expr, TwBindings bindings, int64_t *value) {
  if (tw_type_is_float(expr->type) || tw_op_is(expr->op, TW_OPS_OPAQUE))
    return false;
  if (expr->op == TW_OP_CONST) {
    *value = expr->value.i;
    return true;
  }
  if (expr->op == TW_OP_VAR) {
    const TwBinding *binding = tw_bindings_find(bindings, expr->var);
    if (binding)
      *value = binding->value;
    return binding != NULL;
  }
  TwValue a = {0};
  TwValue b = {0};
  if (!tw_expr_evaluate(expr->args.at[0], bindings, &a.i))
    return false;
  if (expr->op == TW_OP_SELECT)
    return tw_expr_evaluate(expr->args.at[a.i ? 1 : 2], bindings, value);
  bool is_decided = (expr->op == TW_OP_AND && !a.i) || (expr->op == TW_OP_OR && a.i);
  if (expr->args.count > 1 && !is_decided && !tw_expr_evaluate(expr->args.at[1], bindings, &b.i))
    return false;
  TwType type = expr->args.at[0]->type;
  *value = (tw_op_is(expr->op, TW_OPS_CONVERSION) ? tw_value_convert(expr->op, type, expr->type, a)
                                                  : tw_op_apply(expr->op, type, a, b))
               .i;
  return true;
}

const TwTensor *tw_tensor_held(const TwTensor *buffer) {
  return buffer->holds ? buffer->holds : buffer;
}

bool tw_tensor_is_given(const TwTensor *tensor) {
  return tensor->kind == TW_TENSOR_INPUT || tensor->kind == TW_TENSOR_CONSTANT;
}
