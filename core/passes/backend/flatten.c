#include "core/analysis/linear.h"
#include "core/analysis/offsets.h"
#include "core/analysis/scoped.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"
#include "core/passes/backend/fused.h"
#include "core/passes/backend/wide-indices.h"

enum { SHORTEST_PADDED_ROW = 4 /* vectors */ };

/* What a tensor's accesses become. */
typedef struct {
  const TwTensor *tensor;
  TwExprs extents; /* its shape, with variables for the long expressions */
  TwVars strides;
} FlatLayout;

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  const TwTarget *target;
  GHashTable *layouts;         /* of the buffers in scope */
  GHashTable *has_vector_rows; /* a buffer, to whether vectors write it and no C text sees it */
  GHashTable *given_up; /* divisions by variables whose signs were not proved, which is slow */
  int loop_depth;
  TwExprs natural; /* divisions whose signs are proved, in this statement and under these guards */
} Flattener;

static FlatLayout find_layout(const Flattener *flattener, const TwTensor *tensor) {
  const FlatLayout *layout = g_hash_table_lookup(flattener->layouts, tensor);
  bool stands_for_view = tensor->kind != TW_TENSOR_SCRATCH && tensor->holds &&
                         tensor->holds->strides.count > 0; /* see dense-views.h */
  return layout ? *layout
                : (FlatLayout){stands_for_view ? tensor->holds : tensor, tensor->shape,
                               tensor->strides};
}

/* The tensor with the rows that it has in memory. */
static const TwTensor *find_padded(const Flattener *flattener, const TwTensor *tensor) {
  return tensor->kind == TW_TENSOR_SCRATCH ? find_layout(flattener, tensor).tensor : tensor;
}

static const TwExpr *find_offset(TwArena *arena, FlatLayout layout, TwExprs indices) {
  return tw_find_offset(arena, layout.strides, layout.extents, indices);
}

static bool has_natural_operands(Flattener *flattener, const TwExpr *expr) {
  TwFacts *facts = flattener->facts;
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *const *args = expr->args.at;
  if (!tw_is_about_indices(expr) || g_hash_table_contains(flattener->given_up, expr))
    return false;
  if (tw_exprs_find(flattener->natural, expr) >= 0)
    return true;
  if (!tw_facts_prove_le(facts, tw_int(arena, 1), args[1]) ||
      !tw_facts_prove_le(facts, tw_int(arena, 0), args[0])) {
    int64_t ring = 0; /* a mask is right for any sign, so asking again would gain nothing */
    bool is_mask = expr->op == TW_OP_MOD && tw_expr_is_int(args[1], &ring) && !(ring & (ring - 1));
    if ((is_mask || args[1]->op != TW_OP_CONST) && tw_expr_has_op(args[0], TW_OPS_ARITHMETIC))
      g_hash_table_add(flattener->given_up, (void *)expr);
    return false;
  }
  tw_append(arena, &flattener->natural, expr);
  return true;
}

static const TwExpr *flatten_expr(const TwExpr *expr, void *data) {
  Flattener *flattener = data;
  TwFacts *facts = flattener->facts;
  TwArena *arena = flattener->arena;
  bool is_access = expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS;
  FlatLayout layout = is_access ? find_layout(flattener, expr->tensor) : (FlatLayout){0};
  TwExprs args = tw_list_copy(
      arena, is_access ? tw_undo_fuses(facts, find_padded(flattener, expr->tensor), expr->args)
                       : expr->args);
  for (int i = 0; i < args.count; i++) {
    int depth = tw_facts_depth(facts);
    TwExprs outside = flattener->natural;
    tw_facts_assume(facts, tw_operand_get_guard(arena, expr, i));
    args.at[i] = flatten_expr(args.at[i], data);
    if (tw_facts_depth(facts) > depth)
      flattener->natural = outside;
    tw_facts_drop_to(facts, depth);
  }
  if (is_access) {
    const TwExpr *offset = find_offset(arena, layout, args);
    return (expr->op == TW_OP_LOAD ? tw_load : tw_address)(arena, layout.tensor, TW_EXPRS(offset));
  }
  expr = tw_expr_with_args(arena, expr, args);
  if ((expr->op != TW_OP_DIV && expr->op != TW_OP_MOD) || !has_natural_operands(flattener, expr))
    return expr;
  return tw_binary(arena, expr->op == TW_OP_DIV ? TW_OP_QUOT : TW_OP_REM, args.at[0], args.at[1]);
}

static TwOperand flatten_operand(const Flattener *flattener, TwOperand operand) {
  TwArena *arena = flattener->arena;
  FlatLayout layout = find_layout(flattener, operand.buffer);
  TwOperand flat = {.formal = operand.formal, .buffer = layout.tensor};
  int rank = operand.origin.count;
  tw_append(arena, &flat.origin, find_offset(arena, layout, operand.origin));
  for (int i = 0; i < operand.formal->shape.count; i++) {
    TwExprs step = {.at = rank ? operand.steps.at + i * rank : NULL, .count = rank};
    tw_append(arena, &flat.steps, find_offset(arena, layout, step));
  }
  return flat;
}

/* Drops what only the proof and the canvas read, which is in terms of unflattened indices. */
static const TwStmt *strip(TwArena *arena, const TwStmt *stmt) {
  TwStmt *bare = tw_clone(arena, TwStmt, stmt);
  if (stmt->kind == TW_STMT_STORE)
    bare->store.claim = NULL;
  if (stmt->kind == TW_STMT_CALL)
    bare->call.claim = NULL;
  if (stmt->kind == TW_STMT_FOR) {
    bare->loop.tiled_extent = NULL;
    bare->loop.tile = 0;
  }
  return bare;
}

static const TwStmt *flatten_stmt(TwFacts *facts, const TwStmt *stmt, void *data);

/* Rows that are made and used inside a loop start on a vector's boundary, so that no vector that
 * writes them spans two cache lines. */
static const TwTensor *pad_rows(const Flattener *flattener, const TwTensor *buffer) {
  TwArena *arena = flattener->arena;
  if (buffer->shape.count < 2 || buffer->memory || flattener->loop_depth == 0 ||
      !g_hash_table_lookup(flattener->has_vector_rows, buffer))
    return buffer;
  int lanes = flattener->target->vector_bytes / tw_type_size(buffer->type);
  const TwExpr *length = buffer->shape.at[buffer->shape.count - 1];
  int64_t constant = 0;
  if (tw_expr_is_int(length, &constant) && constant < SHORTEST_PADDED_ROW * lanes)
    return buffer;
  TwTensor *padded = tw_clone(arena, TwTensor, buffer);
  padded->shape = tw_list_copy(arena, buffer->shape);
  padded->shape.at[buffer->shape.count - 1] =
      tw_scale(arena, tw_ceil_div(arena, length, lanes), lanes);
  return padded;
}

static bool is_long(const TwExpr *extent) {
  for (int i = 0; i < extent->args.count; i++)
    if (extent->args.at[i]->args.count > 0)
      return true;
  return false;
}

static const TwStmt *flatten_alloc(Flattener *flattener, const TwStmt *stmt) {
  TwArena *arena = flattener->arena;
  const TwTensor *buffer = pad_rows(flattener, stmt->alloc.buffer);
  FlatLayout layout = {buffer, .extents = tw_list_copy(arena, buffer->shape)};
  for (int i = 1; i < buffer->shape.count; i++)
    if (is_long(buffer->shape.at[i]))
      layout.extents.at[i] =
          tw_var(arena, tw_var_new(arena, tw_arena_printf(arena, "%s_extent%d", buffer->name, i),
                                   TW_INDEX));
  g_hash_table_insert(flattener->layouts, (void *)stmt->alloc.buffer, &layout);
  const TwStmt *body = flatten_stmt(flattener->facts, stmt->body, flattener);
  g_hash_table_remove(flattener->layouts, stmt->alloc.buffer);
  flattener->natural = (TwExprs){0};
  for (int i = buffer->shape.count - 1; i > 0; i--)
    if (layout.extents.at[i] != buffer->shape.at[i])
      body = tw_let(arena, stmt->origin, layout.extents.at[i]->var,
                    flatten_expr(buffer->shape.at[i], flattener), body);
  TwStmt *flat = tw_clone(arena, TwStmt, stmt);
  flat->alloc.buffer = buffer;
  flat->body = body;
  return flat;
}

/* In the element that the statement writes or prefetches, or in the operands of its call. */
static const TwStmt *undo_own_fuses(const Flattener *flattener, const TwStmt *stmt) {
  TwStmt *copy = tw_clone(flattener->arena, TwStmt, stmt);
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH) {
    const TwTensor *tensor = find_padded(flattener, stmt->store.buffer);
    copy->store.indices = tw_undo_fuses(flattener->facts, tensor, stmt->store.indices);
  } else if (stmt->kind == TW_STMT_CALL) {
    copy->call.operands = tw_list_copy(flattener->arena, stmt->call.operands);
    for (int i = 0; i < copy->call.operands.count; i++) {
      TwOperand *operand = &copy->call.operands.at[i];
      operand->origin = tw_undo_fuses(flattener->facts, operand->buffer, operand->origin);
    }
  }
  return copy;
}

static const TwStmt *flatten_stmt(TwFacts *facts, const TwStmt *stmt, void *data) {
  Flattener *flattener = data;
  TwArena *arena = flattener->arena;
  if (stmt->kind == TW_STMT_ALLOC)
    return flatten_alloc(flattener, stmt);
  flattener->loop_depth += stmt->kind == TW_STMT_FOR;
  stmt = tw_rewrite_children(facts, strip(arena, stmt), flatten_stmt, data);
  flattener->loop_depth -= stmt->kind == TW_STMT_FOR;
  flattener->natural = (TwExprs){0};
  stmt = tw_stmt_rewrite_exprs(undo_own_fuses(flattener, stmt),
                               &(TwRewriter){arena, .before_expr = flatten_expr, .data = data});
  TwStmt *flat = tw_clone(arena, TwStmt, stmt);
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH) {
    FlatLayout layout = find_layout(flattener, stmt->store.buffer);
    const TwExpr *offset = find_offset(arena, layout, stmt->store.indices);
    flat->store.buffer = layout.tensor;
    flat->store.indices = tw_list_copy(arena, TW_EXPRS(offset));
  } else if (stmt->kind == TW_STMT_CALL) {
    flat->call.operands = tw_list_copy(arena, stmt->call.operands);
    for (int i = 0; i < flat->call.operands.count; i++)
      flat->call.operands.at[i] = flatten_operand(flattener, flat->call.operands.at[i]);
  }
  return flat;
}

static bool survey_stmt(const TwStmt *stmt, void *has_vector_rows) {
  if (stmt->kind == TW_STMT_STORE && stmt->store.value->lanes > 1 &&
      stmt->store.indices.at[stmt->store.indices.count - 1]->op == TW_OP_RAMP &&
      !g_hash_table_contains(has_vector_rows, stmt->store.buffer))
    g_hash_table_insert(has_vector_rows, (void *)stmt->store.buffer, GINT_TO_POINTER(true));
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++)
    g_hash_table_insert(has_vector_rows, (void *)stmt->call.operands.at[i].buffer, NULL);
  return true;
}

static bool survey_expr(const TwExpr *expr, void *has_vector_rows) {
  if (expr->op == TW_OP_ADDRESS)
    g_hash_table_insert(has_vector_rows, (void *)expr->tensor, NULL);
  return true;
}

const TwFunc *tw_flatten_buffers(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                 GError **error) {
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, func);
  g_autoptr(GHashTable) layouts = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) has_vector_rows = g_hash_table_new(NULL, NULL);
  tw_stmt_visit(func->body,
                &(TwVisitor){survey_stmt, .enter_expr = survey_expr, .data = has_vector_rows});
  g_autoptr(GHashTable) given_up = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  Flattener flattener = {facts, arena, target, layouts, has_vector_rows, given_up, .loop_depth = 0};
  const TwStmt *body = tw_limit_wide_indices(facts, func->body);
  return tw_func_with_body(arena, func, flatten_stmt(facts, body, &flattener));
}
