/* Positions are i64, which halves the lanes of values of 32 bits, and widens every mask. Nearly all
 * fit i32, but unless that is assumed only the call can tell. So the outermost statement that
 * allocates them is written twice:
 *
 *   if V <= 2147483648 { alloc lanes: i32[16] … } else { alloc lanes: i64[16] … }
 *
 * core/lowering/pairs.c says what their stores look like. */
#include "core/passes/backend/narrow-positions.h"

#include "core/analysis/interval.h"
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/fixed.h"
#include "core/ir/reducer.h"
#include "core/ir/walk.h"

typedef struct {
  const TwTensor *narrow; /* NULL if something needs it to stay as it is */
  const TwExpr *fits;     /* a test of the sizes */
  bool has_vector_update;
} PositionBuffer;

typedef struct {
  TwArena *arena;
  TwFacts *facts;
  const TwFunc *func;
  GHashTable *tests;   /* the tensor of a stage, to when its positions fit */
  GHashTable *buffers; /* to their PositionBuffers */
  TwTensors chosen;    /* those that the statement at hand allocates */
  int vector_depth;
} PositionNarrower;

static const TwExpr *bound_position(TwFacts *facts, const TwStage *stage, bool upper) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *bound = stage->value->args.at[1];
  for (int i = stage->axes.count; bound && i >= 0; i--) {
    TwAxis axis = i == stage->axes.count ? stage->reduction_axes.at[0] : stage->axes.at[i];
    TwInterval range = {tw_int(arena, 0), tw_offset(arena, axis.extent, -1)};
    bound = tw_bound_over(facts, bound, axis.var, range, upper);
  }
  return bound;
}

/* NULL if that would gain nothing, or never holds. */
static const TwExpr *state_fit(const PositionNarrower *narrower, const TwStage *stage) {
  TwArena *arena = narrower->arena;
  const TwExpr *const *term = stage->value->args.at;
  if (!tw_reducer_takes_pairs(stage->reducer) ||
      tw_type_size(term[0]->type) > tw_type_size(TW_I32) || term[1]->type != TW_INDEX ||
      !tw_is_about_indices(term[1]))
    return NULL;
  const TwExpr *low = bound_position(narrower->facts, stage, false);
  const TwExpr *high = bound_position(narrower->facts, stage, true);
  if (!low || !high)
    return NULL;
  const TwExpr *test = tw_and(arena, tw_binary(arena, TW_OP_LE, tw_int(arena, G_MININT32), low),
                              tw_binary(arena, TW_OP_LE, high, tw_int(arena, G_MAXINT32)));
  test = tw_simplify(narrower->facts, tw_func_put_fixed(arena, narrower->func, test));
  return tw_expr_equals_int(test, 0) ? NULL : test;
}

static void note_allocation(PositionNarrower *narrower, const TwTensor *buffer) {
  const TwExpr *fits = g_hash_table_lookup(narrower->tests, tw_tensor_held(buffer));
  if (!fits || buffer->memory || g_hash_table_contains(narrower->buffers, buffer))
    return;
  TwTensor *narrow = tw_clone(narrower->arena, TwTensor, buffer);
  narrow->type = TW_I32;
  g_hash_table_insert(
      narrower->buffers, (void *)buffer,
      tw_clone(narrower->arena, PositionBuffer, (&(PositionBuffer){narrow, .fits = fits})));
}

static void keep_wide(const PositionNarrower *narrower, const TwTensor *buffer) {
  PositionBuffer *positions = g_hash_table_lookup(narrower->buffers, buffer);
  if (positions)
    positions->narrow = NULL;
}

static bool survey_stmt(const TwStmt *stmt, void *data) {
  PositionNarrower *narrower = data;
  narrower->vector_depth += tw_stmt_is_loop(stmt, TW_LOOP_VECTOR);
  if (stmt->kind == TW_STMT_ALLOC)
    note_allocation(narrower, stmt->alloc.buffer);
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++)
    keep_wide(narrower, stmt->call.operands.at[i].buffer);
  PositionBuffer *stored = stmt->kind == TW_STMT_STORE
                               ? g_hash_table_lookup(narrower->buffers, stmt->store.buffer)
                               : NULL;
  if (stored)
    stored->has_vector_update |= narrower->vector_depth > 0 && stmt->origin.role == TW_ROLE_UPDATE;
  return true;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  PositionNarrower *narrower = data;
  narrower->vector_depth -= tw_stmt_is_loop(stmt, TW_LOOP_VECTOR);
}

static bool survey_expr(const TwExpr *expr, void *narrower) {
  if (expr->op == TW_OP_ADDRESS)
    keep_wide(narrower, expr->tensor);
  return true;
}

static const PositionBuffer *find_gainer(const PositionNarrower *narrower, const TwTensor *buffer) {
  const PositionBuffer *positions = g_hash_table_lookup(narrower->buffers, buffer);
  return positions && positions->narrow && positions->has_vector_update ? positions : NULL;
}

static const TwTensor *find_narrow(const PositionNarrower *narrower, const TwTensor *buffer) {
  for (int i = 0; i < narrower->chosen.count; i++)
    if (narrower->chosen.at[i] == buffer)
      return find_gainer(narrower, buffer)->narrow;
  return NULL;
}

static const TwExpr *load_narrowly(const TwExpr *expr, void *data) {
  const PositionNarrower *narrower = data;
  const TwTensor *narrow = expr->op == TW_OP_LOAD ? find_narrow(narrower, expr->tensor) : NULL;
  return narrow ? tw_cast(narrower->arena, TW_I64, tw_load(narrower->arena, narrow, expr->args))
                : expr;
}

static const TwExpr *cut_position(TwArena *arena, const TwExpr *position) {
  bool is_widened = position->op == TW_OP_CAST && tw_type_is_integer(position->args.at[0]->type);
  return tw_cast_folded(arena, TW_I32, is_widened ? position->args.at[0] : position);
}

/* The test of a tie compares a term's position with `best`, the one that is stored. */
static const TwExpr *narrow_tie(TwArena *arena, const TwExpr *test, const TwExpr *best) {
  TwExprs args = tw_list_copy(arena, test->args);
  bool is_tie = tw_op_is_comparison(test->op) && tw_exprs_find(args, best) >= 0;
  for (int i = 0; (is_tie || tw_op_is(test->op, TW_OPS_LOGIC)) && i < args.count; i++)
    args.at[i] = is_tie ? cut_position(arena, args.at[i]) : narrow_tie(arena, args.at[i], best);
  return tw_expr_with_args(arena, test, args);
}

static const TwExpr *narrow_choice(TwArena *arena, const TwExpr *value, const TwExpr *best) {
  const TwExpr *const *args = value->args.at;
  return value->op == TW_OP_SELECT
             ? tw_select(arena, narrow_tie(arena, args[0], best),
                         narrow_choice(arena, args[1], best), narrow_choice(arena, args[2], best))
             : cut_position(arena, value);
}

static const TwStmt *store_narrowly(const TwStmt *stmt, void *data) {
  const PositionNarrower *narrower = data;
  TwArena *arena = narrower->arena;
  bool is_access = stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH;
  const TwTensor *narrow = is_access                     ? find_narrow(narrower, stmt->store.buffer)
                           : stmt->kind == TW_STMT_ALLOC ? find_narrow(narrower, stmt->alloc.buffer)
                                                         : NULL;
  if (!narrow)
    return stmt;
  TwStmt *copy = tw_clone(arena, TwStmt, stmt);
  *(is_access ? &copy->store.buffer : &copy->alloc.buffer) = narrow;
  if (stmt->kind == TW_STMT_STORE)
    copy->store.value = narrow_choice(arena, stmt->store.value,
                                      load_narrowly(tw_store_get_target(arena, stmt), data));
  return copy;
}

static const TwStmt *write_versions(const TwStmt *stmt, void *data) {
  PositionNarrower narrower = *(const PositionNarrower *)data;
  TwArena *arena = narrower.arena;
  if (stmt->kind == TW_STMT_BLOCK ||
      (stmt->kind == TW_STMT_ALLOC && !find_gainer(&narrower, stmt->alloc.buffer)))
    return NULL;
  TwStmts allocations = tw_stmt_list(arena, stmt, TW_STMT_ALLOC);
  TwExprs tests = {0};
  for (int i = 0; i < allocations.count; i++) {
    const PositionBuffer *positions = find_gainer(&narrower, allocations.at[i]->alloc.buffer);
    if (positions)
      tw_tensors_add(arena, &narrower.chosen, allocations.at[i]->alloc.buffer);
    if (positions && positions->fits->op != TW_OP_CONST &&
        tw_exprs_find(tests, positions->fits) < 0)
      tw_append(arena, &tests, positions->fits);
  }
  if (narrower.chosen.count == 0)
    return stmt;
  TwRewriter rewriter = {arena, .after_stmt = store_narrowly, .after_expr = load_narrowly,
                         .data = &narrower};
  return tw_if(arena, (TwOrigin){0}, tw_and_all(arena, tests), tw_stmt_rewrite(stmt, &rewriter),
               stmt);
}

const TwFunc *tw_narrow_positions(TwArena *arena, const TwFunc *func) {
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, func);
  g_autoptr(GHashTable) tests = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) buffers = g_hash_table_new(NULL, NULL);
  PositionNarrower narrower = {arena, facts, func, tests, .buffers = buffers};
  for (int i = 0; func->kernel && i < func->kernel->stages.count; i++) {
    const TwExpr *fits = state_fit(&narrower, func->kernel->stages.at[i]);
    if (fits)
      g_hash_table_insert(tests, (void *)func->kernel->stages.at[i]->tensor, (void *)fits);
  }
  if (g_hash_table_size(tests) == 0)
    return func;
  for (int i = 0; i < func->factorings.count; i++)
    g_hash_table_insert(tests, (void *)func->factorings.at[i].partial->tensor,
                        g_hash_table_lookup(tests, func->factorings.at[i].whole->tensor));
  tw_stmt_visit(func->body, &(TwVisitor){survey_stmt, leave_stmt, survey_expr, .data = &narrower});
  const TwStmt *body =
      tw_stmt_rewrite(func->body, &(TwRewriter){arena, write_versions, .data = &narrower});
  return body == func->body ? func : tw_func_with_body(arena, func, body);
}
