/* A buffer of pairs keeps their positions, and their values go in another (pair-buffers.c). Each
 * store of a pair becomes one for each part:
 *
 *   at[i] = argmax(at[i], candidate(v, k))      at[i] = select(wins or v == best[] and k < at[i],
 *                                                              k, at[i])
 *                                               best[] = select(wins, v, best[])
 *
 * A run starts from position 0 and a value that any term replaces: for floats a NaN, so that `wins`
 * is `not v <= best[] and v == v`. The position needs no last step, then, to be 0 with no winner.
 * The test for a tie is left out where the loops bring the terms in the order of their positions.
 * A value is computed once, since two copies of it could round differently. */
#include "core/lowering/pairs.h"

#include "core/analysis/facts.h"
#include "core/analysis/linear.h"
#include "core/ir/reducer.h"
#include "core/ir/walk.h"
#include "core/lowering/pair-buffers.h"

#include <math.h>

typedef struct {
  TwArena *arena;
  TwPairBuffers buffers;
  TwStmts loops;      /* around the statement */
  const TwStmt *open; /* a statement whose scopes have been entered */
} Separation;

typedef struct {
  const TwExpr *position;
  const TwExpr *value;
  const TwExpr *flag; /* where its kind has one: 1 for a term, in the type of the values */
} Pair;

static const TwPairBuffer *find_buffer(const Separation *separation, const TwTensor *tensor) {
  for (int i = 0; i < separation->buffers.count; i++)
    if (separation->buffers.at[i].buffer == tensor)
      return &separation->buffers.at[i];
  return NULL;
}

static Pair load_pair(const Separation *separation, const TwPairBuffer *buffer, TwExprs indices) {
  TwArena *arena = separation->arena;
  TwExprs local = {0};
  for (int i = 0; i < indices.count; i++) {
    const TwExpr *origin = buffer->origins.at[i];
    tw_append(arena, &local,
              tw_expr_equals_int(origin, 0)
                  ? indices.at[i]
                  : tw_linear_normalize(arena, tw_sub(arena, indices.at[i], origin)));
  }
  return (Pair){tw_load(arena, buffer->buffer, indices), tw_load(arena, buffer->values, local),
                buffer->flags ? tw_load(arena, buffer->flags, local) : NULL};
}

static const TwExpr *make_flag(TwArena *arena, const TwPairKind *kind, bool is_term) {
  return kind->needs_flag ? tw_const(arena, kind->type, (TwValue){.i = is_term}) : NULL;
}

static Pair make_identity(TwArena *arena, const TwPairKind *kind) {
  TwValue worst = tw_type_is_float(kind->type)
                      ? (TwValue){.f = NAN}
                      : tw_reducer_identity(tw_reducer_get(kind->reducer)->on_values, kind->type);
  return (Pair){tw_int(arena, 0), tw_const(arena, kind->type, worst),
                make_flag(arena, kind, false)};
}

/* The position of a term counts only where it wins, and so needs no test that could differ from
 * that of its value. */
static Pair take_apart(const Separation *separation, const TwPairKind *kind, const TwExpr *expr,
                       bool is_term) {
  TwArena *arena = separation->arena;
  const TwExpr *const *args = expr->args.at;
  if (expr->op == TW_OP_CONST)
    return make_identity(arena, kind);
  if (expr->op == TW_OP_LOAD)
    return load_pair(separation, find_buffer(separation, expr->tensor), expr->args);
  if (expr->op == TW_OP_CANDIDATE)
    return (Pair){args[1], args[0], make_flag(arena, kind, true)};
  g_assert(expr->op == TW_OP_SELECT && args[2]->op == TW_OP_CONST);
  const TwExpr *test = args[0];
  Pair yes = take_apart(separation, kind, args[1], is_term), no = make_identity(arena, kind);
  no.position = tw_cast_folded(arena, yes.position->type, no.position);
  return (Pair){is_term ? yes.position : tw_select(arena, test, yes.position, no.position),
                tw_select(arena, test, yes.value, no.value),
                yes.flag ? tw_select(arena, test, yes.flag, no.flag) : NULL};
}

static const TwStmt *store_at(TwArena *arena, TwOrigin origin, const TwExpr *place,
                              const TwExpr *value) {
  return place ? tw_store_to(arena, origin, place, tw_cast_folded(arena, place->type, value))
               : NULL;
}

/* The position comes first, since its update reads the others as they were. */
static const TwStmt *store_pair(TwArena *arena, TwOrigin origin, Pair place, Pair pair) {
  return tw_sequence(arena,
                     tw_sequence(arena, store_at(arena, origin, place.position, pair.position),
                                 store_at(arena, origin, place.value, pair.value)),
                     store_at(arena, origin, place.flag, pair.flag));
}

/* Whether each element gets its terms with rising positions. */
static bool comes_in_order(const Separation *separation, const TwStmt *update,
                           const TwExpr *position) {
  int64_t span = 0; /* of the position, over the loops further in */
  for (int i = separation->loops.count - 1; i >= 0; i--) {
    const TwFor *loop = &separation->loops.at[i]->loop;
    int64_t step = 0;
    if (!loop->is_reduction || !tw_expr_uses_var(position, loop->var))
      continue;
    if (!tw_linear_isolate(separation->arena, position, loop->var, &step, NULL) || step <= span ||
        tw_exprs_use_var(update->store.claim->element, loop->var))
      return false;
    bool is_bounded = loop->bound > 0 && tw_expr_equals_int(loop->begin, 0);
    span = is_bounded ? span + step * (loop->bound - 1) : G_MAXINT64;
  }
  return tw_is_about_indices(position);
}

static const TwExpr *test_flag(TwArena *arena, TwOp op, const TwExpr *flag) {
  if (!flag || flag->op == TW_OP_CONST)
    return NULL;
  return tw_binary(arena, op, flag, tw_const(arena, flag->type, (TwValue){0}));
}

/* That the term has the better value, or is the first. */
static const TwExpr *test_wins(TwArena *arena, const TwPairKind *kind, Pair term, Pair best) {
  TwOp order = tw_reducer_get_order(kind->reducer);
  if (tw_type_is_float(kind->type)) {
    const TwExpr *loses =
        tw_binary(arena, order == TW_OP_GT ? TW_OP_LE : TW_OP_GE, term.value, best.value);
    return tw_and(arena, tw_unary(arena, TW_OP_NOT, loses),
                  tw_binary(arena, TW_OP_EQ, term.value, term.value));
  }
  const TwExpr *wins = tw_binary(arena, order, term.value, best.value);
  return best.flag ? tw_binary(arena, TW_OP_OR, wins, test_flag(arena, TW_OP_EQ, best.flag)) : wins;
}

static Pair combine(TwArena *arena, const TwPairKind *kind, Pair term, Pair best,
                    bool is_in_order) {
  const TwExpr *position = tw_cast_folded(arena, best.position->type, term.position);
  const TwExpr *wins = test_wins(arena, kind, term, best), *takes = wins;
  if (!is_in_order)
    takes = tw_binary(arena, TW_OP_OR, wins,
                      tw_and(arena, tw_binary(arena, TW_OP_EQ, term.value, best.value),
                             tw_binary(arena, TW_OP_LT, position, best.position)));
  takes = tw_and(arena, test_flag(arena, TW_OP_NE, term.flag), takes);
  return (Pair){tw_select(arena, takes, position, best.position),
                tw_select(arena, wins, term.value, best.value),
                best.flag ? tw_binary(arena, TW_OP_BIT_OR, best.flag, term.flag) : NULL};
}

static const TwStmt *separate_update(const Separation *separation, const TwPairBuffer *buffer,
                                     const TwStmt *stmt) {
  TwArena *arena = separation->arena;
  Pair best = load_pair(separation, buffer, stmt->store.indices);
  Pair term = take_apart(separation, buffer->kind, stmt->store.value->args.at[1], true);
  const TwExpr *value = term.value;
  TwTensor named = {tw_arena_printf(arena, "%s_term", buffer->buffer->name), TW_TENSOR_SCRATCH,
                    .type = value->type};
  if (value->op != TW_OP_LOAD && value->args.count > 0)
    term.value = tw_load(arena, tw_clone(arena, TwTensor, &named), (TwExprs){0});
  const TwStmt *stores = store_pair(
      arena, stmt->origin, best,
      combine(arena, buffer->kind, term, best, comes_in_order(separation, stmt, term.position)));
  if (term.value == value)
    return stores;
  TwOrigin origin = stmt->origin;
  origin.role = TW_ROLE_COMPUTE;
  return tw_alloc(arena, origin, term.value->tensor,
                  tw_sequence(arena, store_at(arena, origin, term.value, value), stores));
}

static const TwStmt *separate(const TwStmt *stmt, void *data);

static const TwStmt *separate_inside(Separation separation, const TwStmt *stmt) {
  separation.open = stmt;
  if (stmt->kind == TW_STMT_FOR)
    tw_append(separation.arena, &separation.loops, stmt);
  return tw_stmt_rewrite(stmt, &(TwRewriter){separation.arena, separate, .data = &separation});
}

static const TwStmt *separate_own(const Separation *separation, const TwStmt *stmt) {
  TwArena *arena = separation->arena;
  const TwPairBuffer *buffer =
      stmt->kind == TW_STMT_STORE ? find_buffer(separation, stmt->store.buffer) : NULL;
  if (!buffer)
    return separate_inside(*separation, stmt);
  if (stmt->origin.role == TW_ROLE_UPDATE)
    return separate_update(separation, buffer, stmt);
  return store_pair(arena, stmt->origin, load_pair(separation, buffer, stmt->store.indices),
                    take_apart(separation, buffer->kind, stmt->store.value, false));
}

static const TwStmt *separate(const TwStmt *stmt, void *data) {
  const Separation *separation = data;
  if (stmt == separation->open)
    return NULL;
  const TwStmt *result = separate_own(separation, stmt);
  for (int i = 0; i < separation->buffers.count; i++) {
    const TwPairBuffer *buffer = &separation->buffers.at[i];
    TwOrigin origin = {buffer->buffer->name, .role = TW_ROLE_UPDATE};
    if (buffer->scope == stmt && buffer->flags)
      result = tw_alloc(separation->arena, origin, buffer->flags, result);
    if (buffer->scope == stmt)
      result = tw_alloc(separation->arena, origin, buffer->values, result);
  }
  return result;
}

const TwFunc *tw_separate_pairs(TwArena *arena, const TwFunc *nest) {
  Separation separation = {arena, .buffers = tw_plan_pair_buffers(arena, nest)};
  if (separation.buffers.count == 0)
    return nest;
  return tw_func_with_body(arena, nest, separate(nest->body, &separation));
}
