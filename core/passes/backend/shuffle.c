/* Accesses find their siblings only in straight code. So first, where a loop does nothing but run
 * vector stores, and steps one element at a time beside lanes that lie apart, it is unrolled: all
 * of it if it is short, and else by as many trips as one transposition takes. */
#include "core/passes/backend/shuffle.h"

#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"
#include "core/passes/backend/whole-loads.h"
#include "core/passes/backend/whole-stores.h"

enum { LONGEST_SHORT_LOOP = 16, MOST_UNROLLED_NODES = 8192 };

typedef struct {
  TwArena *arena;
  const TwTarget *target;
  const TwVar *var;
  bool is_short;
  bool is_plain;
  int columns; /* that a transposition would take; 0 if no access would gain */
  int nodes;
} ColumnSearch;

static void note_access(ColumnSearch *search, const TwTensor *tensor, const TwExpr *offsets,
                        bool is_write) {
  int64_t step = 0, stride = 0;
  if (offsets->op != TW_OP_RAMP ||
      !tw_linear_isolate(search->arena, offsets->args.at[0], search->var, &step, NULL) ||
      (step != 1 && step != -1))
    return;
  bool is_small = tw_expr_is_int(offsets->args.at[1], &stride) &&
                  ABS(stride) <= (is_write || search->is_short ? 1 : TW_LARGEST_SHUFFLED_STRIDE);
  TwNetwork network = tw_network_new(search->arena, search->target, tensor->type, offsets->lanes);
  if (!is_small)
    search->columns =
        MAX(search->columns, is_write ? MIN(network.lanes, LONGEST_SHORT_LOOP) : network.block);
}

static bool search_stmt(const TwStmt *stmt, void *data) {
  ColumnSearch *search = data;
  search->is_plain &= tw_stmt_is_straight(stmt);
  if (stmt->kind == TW_STMT_STORE)
    note_access(search, stmt->store.buffer, stmt->store.indices.at[0], true);
  return search->is_plain;
}

static bool search_expr(const TwExpr *expr, void *data) {
  ColumnSearch *search = data;
  search->nodes++;
  if (expr->op == TW_OP_LOAD)
    note_access(search, expr->tensor, expr->args.at[0], false);
  return true;
}

static const TwExpr *normalize_offsets(const TwExpr *expr, void *arena) {
  if (expr->op != TW_OP_RAMP || expr->type != TW_INDEX)
    return expr;
  return tw_ramp(arena, tw_linear_normalize(arena, expr->args.at[0]), expr->args.at[1],
                 expr->lanes);
}

static const TwStmt *repeat_body(TwArena *arena, const TwStmt *loop, const TwExpr *first,
                                 int64_t count) {
  TwStmts copies = {0};
  for (int64_t i = 0; i < count; i++)
    tw_append(arena, &copies,
              tw_stmt_replace(arena, loop->body, loop->loop.var, tw_offset(arena, first, i)));
  return tw_stmt_rewrite(tw_block(arena, copies),
                         &(TwRewriter){arena, .after_expr = normalize_offsets, .data = arena});
}

/* A loop of `columns` trips at a time, and one for the trips that are left. */
static const TwStmt *unroll_in_part(TwArena *arena, const TwStmt *loop, const TwExpr *trips,
                                    int columns) {
  TwFor rest = loop->loop;
  const TwExpr *zero = tw_int(arena, 0);
  TwFor blocks = {tw_var_new(arena, rest.var->name, TW_INDEX), zero,
                  .end = tw_floor_div(arena, tw_max(arena, trips, zero), columns)};
  const TwExpr *first =
      tw_add(arena, rest.begin, tw_scale(arena, tw_var(arena, blocks.var), columns));
  const TwStmt *whole =
      tw_for(arena, loop->origin, blocks, repeat_body(arena, loop, first, columns));
  rest.begin = tw_add(arena, rest.begin, tw_scale(arena, blocks.end, columns));
  int64_t count = 0;
  bool has_rest = !tw_expr_is_int(trips, &count) || count % columns != 0;
  return tw_sequence(arena, whole, has_rest ? tw_for(arena, loop->origin, rest, loop->body) : NULL);
}

static const TwStmt *unroll_columns(TwFacts *facts, const TwStmt *stmt, void *target) {
  TwArena *arena = tw_facts_get_arena(facts);
  stmt = tw_rewrite_children(facts, stmt, unroll_columns, target);
  if (!tw_stmt_is_loop(stmt, TW_LOOP_SERIAL))
    return stmt;
  const TwFor *loop = &stmt->loop;
  const TwExpr *trips = tw_linear_normalize(arena, tw_sub(arena, loop->end, loop->begin));
  int64_t most = loop->bound;
  bool is_constant = tw_expr_is_int(trips, &most);
  ColumnSearch search = {arena, target, loop->var, .is_plain = true,
                         .is_short = most > 0 && most <= LONGEST_SHORT_LOOP};
  tw_stmt_visit(stmt->body, &(TwVisitor){search_stmt, .enter_expr = search_expr, .data = &search});
  if (!search.is_plain || search.columns < 2 ||
      search.nodes * (search.is_short ? most : search.columns) > MOST_UNROLLED_NODES)
    return stmt;
  if (!search.is_short)
    return unroll_in_part(arena, stmt, trips, search.columns);
  const TwExpr *is_full =
      is_constant ? NULL : tw_binary(arena, TW_OP_EQ, trips, tw_int(arena, most));
  if (is_full && tw_facts_prove_le(facts, trips, tw_int(arena, most - 1)))
    return stmt;
  TwOrigin origin = stmt->origin;
  origin.loop = NULL;
  return tw_if(arena, origin, is_full, repeat_body(arena, stmt, loop->begin, most), stmt);
}

static bool find_sparse_load(const TwExpr *expr, void *data) {
  bool *is_found = data;
  *is_found |= expr->op == TW_OP_LOAD && expr->lanes > 1 && !tw_is_dense(expr->args.at[0]);
  return !*is_found && expr->type != TW_INDEX;
}

static bool find_sparse_store(const TwStmt *stmt, void *data) {
  bool *is_found = data;
  *is_found |= stmt->kind == TW_STMT_STORE && stmt->store.value->lanes > 1 &&
               !tw_is_dense(stmt->store.indices.at[0]);
  return !*is_found;
}

static const TwStmt *shuffle_body(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                  TwLoneLanesList *lone) {
  bool has_sparse = false;
  tw_stmt_visit(func->body, &(TwVisitor){find_sparse_store, .enter_expr = find_sparse_load,
                                         .data = &has_sparse});
  if (!has_sparse)
    return func->body;
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, func);
  g_autoptr(GHashTable) unserved = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  const TwStmt *before = unroll_columns(facts, func->body, (void *)target);
  const TwStmt *after =
      tw_load_whole_vectors(arena, target, tw_store_whole_vectors(facts, target, before), unserved);
  *lone = tw_list_lone_lanes(arena, before, after, unserved);
  return after;
}

TwLoneLanesList tw_foresee_lone_lanes(TwArena *arena, const TwFunc *func, const TwTarget *target) {
  TwLoneLanesList lone = {0};
  shuffle_body(arena, func, target, &lone);
  return lone;
}

const TwFunc *tw_shuffle_lanes(TwArena *arena, const TwFunc *func, const TwTarget *target,
                               GError **error) {
  TwLoneLanesList lone = {0};
  const TwStmt *body = shuffle_body(arena, func, target, &lone);
  for (int i = 0; i < lone.count; i++)
    func = tw_func_add_note(arena, func, lone.at[i].note);
  return body == func->body ? func : tw_func_with_body(arena, func, body);
}
