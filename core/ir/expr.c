#include "core/ir/expr.h"

#include <string.h>

static const char *const op_names[] = {
    [TW_OP_CONST] = "const",   [TW_OP_VAR] = "var",
    [TW_OP_LOAD] = "load",     [TW_OP_CAST] = "cast",
    [TW_OP_NEG] = "-",         [TW_OP_NOT] = "not",
    [TW_OP_BIT_NOT] = "~",     [TW_OP_ADD] = "+",
    [TW_OP_SUB] = "-",         [TW_OP_MUL] = "*",
    [TW_OP_DIV] = "/",         [TW_OP_MOD] = "%",
    [TW_OP_QUOT] = "/",        [TW_OP_REM] = "%",
    [TW_OP_BIT_AND] = "&",     [TW_OP_BIT_OR] = "|",
    [TW_OP_BIT_XOR] = "^",     [TW_OP_SHL] = "<<",
    [TW_OP_SHR] = ">>",        [TW_OP_EQ] = "==",
    [TW_OP_NE] = "!=",         [TW_OP_LT] = "<",
    [TW_OP_LE] = "<=",         [TW_OP_GT] = ">",
    [TW_OP_GE] = ">=",         [TW_OP_AND] = "and",
    [TW_OP_OR] = "or",         [TW_OP_SELECT] = "select",
    [TW_OP_MIN] = "min",       [TW_OP_MAX] = "max",
    [TW_OP_ABS] = "abs",       [TW_OP_SQRT] = "sqrt",
    [TW_OP_EXP] = "exp",       [TW_OP_LOG] = "log",
    [TW_OP_SIN] = "sin",       [TW_OP_COS] = "cos",
    [TW_OP_TANH] = "tanh",     [TW_OP_ERF] = "erf",
    [TW_OP_POW] = "pow",       [TW_OP_FLOOR] = "floor",
    [TW_OP_CEIL] = "ceil",     [TW_OP_ROUND] = "round",
    [TW_OP_RAMP] = "ramp",     [TW_OP_BROADCAST] = "broadcast",
    [TW_OP_EXTERN] = "extern", [TW_OP_ADDRESS] = "address",
};

const char *tw_op_name(TwOp op) {
  return op_names[op];
}

bool tw_op_is_comparison(TwOp op) {
  return op >= TW_OP_EQ && op <= TW_OP_GE;
}

bool tw_op_is_commutative(TwOp op) {
  return op == TW_OP_ADD || op == TW_OP_MUL || op == TW_OP_BIT_AND || op == TW_OP_BIT_OR ||
         op == TW_OP_BIT_XOR || op == TW_OP_EQ || op == TW_OP_NE || op == TW_OP_MIN ||
         op == TW_OP_MAX;
}

const TwVar *tw_var_new(TwArena *arena, const char *name, TwType type) {
  TwVar *var = tw_new(arena, TwVar);
  *var = (TwVar){tw_arena_strdup(arena, name), type, 1};
  return var;
}

/* Names and not addresses are hashed, so that no order of a table differs from run to run. */
static guint hash_payload(const TwExpr *expr) {
  switch (expr->op) {
  case TW_OP_CONST: return (guint)(expr->value.i ^ (expr->value.i >> 32));
  case TW_OP_VAR: return g_str_hash(expr->var->name);
  case TW_OP_LOAD:
  case TW_OP_ADDRESS: return g_str_hash(expr->tensor->name);
  case TW_OP_EXTERN: return g_str_hash(expr->callee);
  default: return 0;
  }
}

static const TwExpr *finish(TwArena *arena, TwExpr draft, TwExprs args) {
  bool sets_lanes = draft.op == TW_OP_VAR || draft.op == TW_OP_RAMP || draft.op == TW_OP_BROADCAST;
  draft.lanes = sets_lanes ? MAX(draft.lanes, 1) : 1;
  draft.args = tw_list_copy(arena, args);
  draft.hash = hash_payload(&draft) * 61 + draft.op * 16 + draft.type;
  for (int i = 0; i < args.count; i++) {
    draft.hash = (draft.hash ^ args.at[i]->hash) * 16777619U + (draft.hash >> 15);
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

const TwExpr *tw_extern(TwArena *arena, TwType type, const char *callee, TwExprs args) {
  TwExpr draft = {.op = TW_OP_EXTERN, .type = type, .callee = tw_arena_strdup(arena, callee)};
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
  case TW_OP_EXTERN: return strcmp(a->callee, b->callee) == 0;
  default: return true;
  }
}

gboolean tw_expr_equal(gconstpointer a, gconstpointer b) {
  const TwExpr *x = a;
  const TwExpr *y = b;
  if (x == y)
    return TRUE;
  if (!x || !y || x->hash != y->hash || x->op != y->op || x->type != y->type ||
      x->lanes != y->lanes || x->args.count != y->args.count || !payloads_equal(x, y))
    return FALSE;
  for (int i = 0; i < x->args.count; i++)
    if (!tw_expr_equal(x->args.at[i], y->args.at[i]))
      return FALSE;
  return TRUE;
}

guint tw_expr_hash(gconstpointer expr) {
  return ((const TwExpr *)expr)->hash;
}
