#include "core/ir/equal.h"

/* Which variable or tensor of the one side stands for which of the other. */
typedef struct {
  GHashTable *forward;
  GHashTable *backward;
} Pairing;

static bool stmts_match(Pairing *pairing, const TwStmt *a, const TwStmt *b);

static void pair(Pairing *pairing, const void *a, const void *b) {
  g_hash_table_insert(pairing->forward, (void *)a, (void *)b);
  g_hash_table_insert(pairing->backward, (void *)b, (void *)a);
}

static bool are_paired(const Pairing *pairing, const void *a, const void *b) {
  const void *of_a = g_hash_table_lookup(pairing->forward, a);
  const void *of_b = g_hash_table_lookup(pairing->backward, b);
  return of_a || of_b ? of_a == b && of_b == a : a == b;
}

static bool lists_match(const Pairing *pairing, TwExprs a, TwExprs b);

static bool exprs_match(const Pairing *pairing, const TwExpr *a, const TwExpr *b) {
  if (!a || !b)
    return a == b;
  if (a->op != b->op || a->type != b->type || a->lanes != b->lanes ||
      !lists_match(pairing, a->args, b->args))
    return false;
  switch (a->op) {
  case TW_OP_CONST: return a->value.i == b->value.i;
  case TW_OP_VAR: return are_paired(pairing, a->var, b->var);
  case TW_OP_LOAD:
  case TW_OP_ADDRESS: return are_paired(pairing, a->tensor, b->tensor);
  case TW_OP_SHUFFLE: return memcmp(a->picks, b->picks, sizeof(int) * (size_t)a->lanes) == 0;
  case TW_OP_INSTRUCTION:
  case TW_OP_EXTERN: return g_str_equal(a->callee, b->callee);
  default: return true;
  }
}

static bool lists_match(const Pairing *pairing, TwExprs a, TwExprs b) {
  for (int i = 0; a.count == b.count && i < a.count; i++)
    if (!exprs_match(pairing, a.at[i], b.at[i]))
      return false;
  return a.count == b.count;
}

static bool pair_vars(Pairing *pairing, const TwVar *a, const TwVar *b) {
  pair(pairing, a, b);
  return a->type == b->type && a->lanes == b->lanes;
}

int64_t tw_table_count(const TwTensor *table) {
  int64_t count = 1;
  for (int i = 0; i < table->shape.count; i++) {
    int64_t extent = 0;
    tw_expr_evaluate(table->shape.at[i], (TwBindings){0}, &extent);
    count *= extent;
  }
  return count;
}

bool tw_tables_equal(const TwTensor *a, const TwTensor *b) {
  return a->data && b->data && a->type == b->type && tw_exprs_equal(a->shape, b->shape) &&
         memcmp(a->data, b->data, tw_table_count(a) * tw_type_size(a->type)) == 0;
}

static bool pair_tensors(Pairing *pairing, const TwTensor *a, const TwTensor *b) {
  pair(pairing, a, b);
  if (a->kind != b->kind || a->type != b->type || a->align != b->align ||
      g_strcmp0(a->memory ? a->memory->name : NULL, b->memory ? b->memory->name : NULL) != 0 ||
      !lists_match(pairing, a->shape, b->shape) || a->strides.count != b->strides.count ||
      !a->home != !b->home)
    return false;
  for (int i = 0; i < a->strides.count; i++)
    pair(pairing, a->strides.at[i], b->strides.at[i]);
  return a->data == b->data || tw_tables_equal(a, b);
}

static bool tickets_match(const Pairing *pairing, TwTicket a, TwTicket b) {
  return exprs_match(pairing, a.slot, b.slot) &&
         (!a.tickets || g_str_equal(a.tickets->name, b.tickets->name));
}

static bool calls_match(const Pairing *pairing, const TwCall *a, const TwCall *b) {
  if (!g_str_equal(a->intrinsic->description->name, b->intrinsic->description->name) ||
      g_strcmp0(a->impl ? a->impl->target : NULL, b->impl ? b->impl->target : NULL) != 0 ||
      a->mode != b->mode || a->operands.count != b->operands.count ||
      a->tickets.count != b->tickets.count)
    return false;
  for (int i = 0; i < a->tickets.count; i++)
    if (!tickets_match(pairing, a->tickets.at[i], b->tickets.at[i]))
      return false;
  for (int i = 0; i < a->operands.count; i++) {
    const TwOperand *x = &a->operands.at[i];
    const TwOperand *y = &b->operands.at[i];
    if (!are_paired(pairing, x->buffer, y->buffer) || !lists_match(pairing, x->origin, y->origin) ||
        !lists_match(pairing, x->steps, y->steps) || x->carries != y->carries)
      return false;
  }
  return lists_match(pairing, a->sizes, b->sizes) && lists_match(pairing, a->scalars, b->scalars) &&
         exprs_match(pairing, a->when, b->when);
}

static bool own_parts_match(Pairing *pairing, const TwStmt *a, const TwStmt *b) {
  switch (a->kind) {
  case TW_STMT_BLOCK:
    for (int i = 0; a->block.count == b->block.count && i < a->block.count; i++)
      if (!stmts_match(pairing, a->block.at[i], b->block.at[i]))
        return false;
    return a->block.count == b->block.count;
  case TW_STMT_FOR:
    return a->loop.mark == b->loop.mark && exprs_match(pairing, a->loop.begin, b->loop.begin) &&
           exprs_match(pairing, a->loop.end, b->loop.end) &&
           pair_vars(pairing, a->loop.var, b->loop.var);
  case TW_STMT_IF:
    return exprs_match(pairing, a->branch.test, b->branch.test) &&
           stmts_match(pairing, a->branch.otherwise, b->branch.otherwise);
  case TW_STMT_LET:
    return exprs_match(pairing, a->let.value, b->let.value) &&
           pair_vars(pairing, a->let.var, b->let.var);
  case TW_STMT_ALLOC:
    return a->alloc.storage == b->alloc.storage && a->alloc.slot == b->alloc.slot &&
           a->alloc.offset == b->alloc.offset &&
           pair_tensors(pairing, a->alloc.buffer, b->alloc.buffer);
  case TW_STMT_STORE:
  case TW_STMT_PREFETCH:
    return are_paired(pairing, a->store.buffer, b->store.buffer) &&
           lists_match(pairing, a->store.indices, b->store.indices) &&
           exprs_match(pairing, a->store.value, b->store.value);
  case TW_STMT_CALL: return calls_match(pairing, &a->call, &b->call);
  case TW_STMT_EVAL: return exprs_match(pairing, a->eval, b->eval);
  case TW_STMT_SETUP:
    return g_str_equal(a->setup.text->text, b->setup.text->text) &&
           lists_match(pairing, a->setup.arguments, b->setup.arguments);
  case TW_STMT_WAIT:
    return g_str_equal(a->wait.impl->queue->name, b->wait.impl->queue->name) &&
           tickets_match(pairing, a->wait.ticket, b->wait.ticket);
  }
  return false;
}

static bool stmts_match(Pairing *pairing, const TwStmt *a, const TwStmt *b) {
  if (tw_stmt_is_empty(a) || tw_stmt_is_empty(b))
    return tw_stmt_is_empty(a) && tw_stmt_is_empty(b);
  return a->kind == b->kind && own_parts_match(pairing, a, b) &&
         stmts_match(pairing, a->body, b->body);
}

bool tw_stmt_equal(const TwStmt *a, const TwStmt *b) {
  g_autoptr(GHashTable) forward = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) backward = g_hash_table_new(NULL, NULL);
  return a == b || stmts_match(&(Pairing){forward, backward}, a, b);
}

static bool signatures_match(Pairing *pairing, const TwFunc *a, const TwFunc *b) {
  if (a->params.count != b->params.count || a->constants.count != b->constants.count ||
      a->attrs.count != b->attrs.count)
    return false;
  for (int i = 0; i < a->params.count; i++) {
    TwParam x = a->params.at[i];
    TwParam y = b->params.at[i];
    if (x.var ? !y.var || !pair_vars(pairing, x.var, y.var)
              : !y.tensor || !pair_tensors(pairing, x.tensor, y.tensor))
      return false;
  }
  for (int i = 0; i < a->constants.count; i++)
    if (!pair_tensors(pairing, a->constants.at[i], b->constants.at[i]))
      return false;
  for (int i = 0; i < a->attrs.count; i++)
    if (!g_str_equal(a->attrs.at[i].name, b->attrs.at[i].name) ||
        !g_str_equal(a->attrs.at[i].value, b->attrs.at[i].value))
      return false;
  return lists_match(pairing, a->assumptions, b->assumptions);
}

bool tw_func_equal(const TwFunc *a, const TwFunc *b) {
  g_autoptr(GHashTable) forward = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) backward = g_hash_table_new(NULL, NULL);
  Pairing pairing = {forward, backward};
  return a == b || (signatures_match(&pairing, a, b) && stmts_match(&pairing, a->body, b->body));
}
