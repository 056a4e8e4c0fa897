/* After `rfactor`, a vector loop keeps a partial result in each lane, and a merge combines them.
 *
 * The merge is done in vectors, and then across the lanes of the last. And if integers are only
 * ever added up, any lane may take any term. So the first of these loops may run as the second,
 * whose body is one instruction:
 *
 *   for l < 16: P[l] += a[l] * b[l]
 *   for l < 8:  P[l] += a[2 * l] * b[2 * l] + a[2 * l + 1] * b[2 * l + 1] */
#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/passes/backend/dot-products.h"
#include "core/passes/backend/instructions.h"
#include "core/passes/backend/narrowing.h"
#include "core/passes/backend/speculate.h"
#include "core/passes/backend/summed-rows.h"
#include "core/passes/backend/widen.h"
#include "core/passes/backend/zip.h"

enum { FEWEST_MERGED = 4, MOST_VECTORS = 32 };

typedef struct {
  TwArena *arena;
  const TwFunc *func;
  const TwTarget *target;
  TwValueRanges ranges;
  TwTensors summed; /* the buffers that are known to be only summed */
  TwTensors others;
} LaneReducer;

static const struct {
  TwOp op;
  const char *instruction;
} REDUCERS[] = {{TW_OP_ADD, "sum_lanes"},
                {TW_OP_MUL, "multiply_lanes"},
                {TW_OP_MIN, "min_lanes"},
                {TW_OP_MAX, "max_lanes"}};

static bool is_partial(const LaneReducer *reducer, const TwTensor *buffer) {
  TwFactorings factorings = reducer->func->factorings;
  for (int i = 0; i < factorings.count; i++)
    if (factorings.at[i].partial->tensor == tw_tensor_held(buffer))
      return true;
  return false;
}

/* `load` in iterations `first` and on, if those are consecutive elements; or NULL. */
static const TwExpr *load_lanes(TwArena *arena, const TwFor *loop, const TwExpr *load,
                                int64_t first, int lanes) {
  TwWidening widening = {arena, loop->var, tw_offset(arena, loop->begin, first), lanes,
                         tw_type_size(load->type)};
  const TwExpr *vector = tw_widen_value(&widening, load);
  return vector->op == TW_OP_LOAD && tw_loads_are_dense(vector) ? vector : NULL;
}

/* In a balanced tree, so that few wait for another. */
static const TwExpr *combine(TwArena *arena, TwOp op, const TwExpr *const *vectors, int count) {
  if (count == 1)
    return vectors[0];
  return tw_binary(arena, op, combine(arena, op, vectors, count / 2),
                   combine(arena, op, vectors + count / 2, count - count / 2));
}

static const TwStmt *merge_in_vectors(const LaneReducer *reducer, const TwStmt *loop,
                                      int64_t extent, int row) {
  TwArena *arena = reducer->arena;
  const TwStmt *store = loop->body;
  TwOp op = REDUCERS[row].op;
  const TwExpr *load = tw_find_update_term(arena, store, op);
  if (!load || load->op != TW_OP_LOAD || load->type == TW_BOOL ||
      !is_partial(reducer, load->tensor) || load->tensor == store->store.buffer ||
      tw_exprs_use_var(store->store.indices, loop->loop.var))
    return NULL;
  int bytes = tw_type_size(load->type);
  int lanes = (int)MIN(reducer->target->vector_bytes / bytes, extent & -extent);
  if (lanes < 2 || lanes * bytes < 8 || extent < FEWEST_MERGED || extent / lanes > MOST_VECTORS)
    return NULL;
  TwExprs vectors = {0};
  for (int64_t first = 0; first < extent; first += lanes) {
    tw_append(arena, &vectors, load_lanes(arena, &loop->loop, load, first, lanes));
    if (!vectors.at[vectors.count - 1])
      return NULL;
  }
  TwVar *var = tw_new(arena, TwVar);
  *var = (TwVar){"lanes", load->type, .lanes = lanes};
  const TwExpr *all =
      tw_instruction(arena, REDUCERS[row].instruction, load->type, 1, TW_EXPRS(tw_var(arena, var)));
  const TwExpr *value = tw_binary(arena, op, store->store.value->args.at[0], all);
  return tw_let(
      arena, store->origin, var, combine(arena, op, vectors.at, vectors.count),
      tw_store(arena, store->origin, store->store.buffer, store->store.indices, value, NULL));
}

static bool is_only_summed(LaneReducer *reducer, const TwTensor *buffer) {
  if (!tw_tensors_contain(reducer->summed, buffer) &&
      !tw_tensors_contain(reducer->others, buffer)) {
    bool is = tw_rows_are_only_summed(reducer->arena, reducer->func->body, buffer);
    tw_append(reducer->arena, is ? &reducer->summed : &reducer->others, buffer);
  }
  return tw_tensors_contain(reducer->summed, buffer);
}

/* The iterations from `first` on, with `group` of them in each lane; or NULL. */
static const TwStmt *add_groups(LaneReducer *reducer, TwFacts *facts, const TwStmt *loop,
                                int64_t first, int group, int lanes) {
  TwArena *arena = reducer->arena;
  const TwStmt *store = loop->body;
  const TwExpr *const *args = store->store.value->args.at;
  const TwExpr *start = load_lanes(arena, &loop->loop, args[0], first / group, lanes);
  const TwVar *lane = tw_var_new(arena, "lane", TW_INDEX);
  TwWidening widening = {arena, lane, tw_int(arena, 0), lanes, tw_type_size(args[1]->type)};
  TwExprs terms = {0};
  for (int i = 0; start && i < group; i++) {
    const TwExpr *iteration = tw_add(arena, tw_offset(arena, loop->loop.begin, first + i),
                                     tw_scale(arena, tw_var(arena, lane), group));
    const TwExpr *term =
        tw_simplify(facts, tw_expr_replace(arena, args[1], loop->loop.var, iteration));
    tw_append(arena, &terms, tw_widen_value(&widening, term));
    if (tw_find_widest_lane(terms.at[i]) > widening.lane_bytes)
      return NULL;
  }
  const TwExpr *sum =
      start ? tw_add_to_any_lanes(&reducer->ranges, reducer->target, start, terms) : NULL;
  return sum ? tw_store(arena, store->origin, store->store.buffer, start->args, sum, NULL) : NULL;
}

/* Whether every lane may load all that the loop does, whichever way its selects go. */
static bool needs_no_guards(TwFacts *facts, const TwStmt *loop) {
  const TwExpr *value = loop->body->store.value, *condition = NULL;
  if (!tw_expr_has_op(value, TW_OPS_LAZY))
    return true;
  const TwStmt *safe = tw_make_loads_safe(facts, loop, &condition)->body;
  return !condition && safe->kind == TW_STMT_STORE && tw_expr_equal(safe->store.value, value);
}

static const TwStmt *regroup(LaneReducer *reducer, TwFacts *facts, const TwStmt *loop,
                             int64_t extent) {
  const TwExpr *term = tw_find_update_term(reducer->arena, loop->body, TW_OP_ADD);
  if (!term || !tw_is_integer_data(term) || !is_partial(reducer, loop->body->store.buffer) ||
      tw_expr_has_op(term, TW_OPS_FOREIGN) || !needs_no_guards(facts, loop))
    return NULL;
  int bytes = tw_type_size(term->type);
  for (int group = bytes; group > 1; group /= 2) {
    int lanes = (int)MIN(reducer->target->vector_bytes / bytes, (extent & -extent) / group);
    if (lanes * bytes < 16 || extent / group / lanes > MOST_VECTORS)
      continue;
    TwStmts stores = {0};
    for (int64_t first = 0; first < extent; first += (int64_t)group * lanes) {
      const TwStmt *store = add_groups(reducer, facts, loop, first, group, lanes);
      if (!store)
        break;
      tw_append(reducer->arena, &stores, store);
    }
    if (stores.count == extent / group / lanes)
      return is_only_summed(reducer, loop->body->store.buffer) ? tw_block(reducer->arena, stores)
                                                               : NULL;
  }
  return NULL;
}

static const TwStmt *reduce(TwFacts *facts, const TwStmt *stmt, void *data) {
  LaneReducer *reducer = data;
  if (!stmt || stmt->kind == TW_STMT_CALL)
    return stmt;
  if (stmt->kind != TW_STMT_FOR)
    return tw_rewrite_children(facts, stmt, reduce, data);
  int64_t extent = 0;
  bool is_simple =
      stmt->body->kind == TW_STMT_STORE && stmt->body->store.value->lanes == 1 &&
      tw_linear_difference(reducer->arena, stmt->loop.end, stmt->loop.begin, &extent) && extent > 0;
  const TwStmt *result = NULL;
  /* Vectors cannot be nested, so nothing else is done inside a vector loop. */
  if (stmt->loop.mark == TW_LOOP_VECTOR || stmt->loop.is_short_vector) {
    result = is_simple ? regroup(reducer, facts, stmt, extent) : NULL;
    return result ? result : stmt;
  }
  for (int row = 0; is_simple && !result && row < (int)G_N_ELEMENTS(REDUCERS); row++)
    result = merge_in_vectors(reducer, stmt, extent, row);
  return result ? result : tw_rewrite_children(facts, stmt, reduce, data);
}

const TwFunc *tw_reduce_lanes(TwArena *arena, const TwFunc *func, const TwTarget *target,
                              GError **error) {
  if (func->factorings.count == 0 || target->vector_bytes == 0)
    return func;
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, func);
  LaneReducer reducer = {arena, func, target, .ranges = {.arena = arena}};
  return tw_func_with_body(arena, func, reduce(facts, func->body, &reducer));
}
