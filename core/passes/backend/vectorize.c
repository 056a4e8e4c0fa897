/* A vector loop is dissolved: each store inside it is repeated for each vector that the target
 * needs to cover the loop, and the loops and tests between them stay as they are. */
#include "core/analysis/full-tiles.h"
#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/attributes.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"
#include "core/passes/backend/common-steps.h"
#include "core/passes/backend/fallbacks.h"
#include "core/passes/backend/lane-buffers.h"
#include "core/passes/backend/lane-ranges.h"
#include "core/passes/backend/phases.h"
#include "core/passes/backend/remainders.h"
#include "core/passes/backend/speculate.h"
#include "core/passes/backend/widen.h"

typedef struct {
  TwArena *arena;
  const TwTarget *target;
  const TwFunc *func; /* with the notes so far */
  TwStmts fallbacks;
} Vectorizer;

typedef struct {
  TwArena *arena;
  const TwFor *loop;
  int64_t extent;
  int lanes; /* of a whole vector */
  int lane_bytes;
  const char *obstacle; /* a note, with a place for the loop's name */
} Lanes;

/* Such an index must be evaluated once: its floats could round differently in each of its uses. */
static bool chooses_element(TwArena *arena, const TwStmt *stmt) {
  if (stmt->kind != TW_STMT_LET || tw_is_about_indices(stmt->let.value))
    return false;
  TwStmts stores = tw_stmt_list(arena, stmt->body, TW_STMT_STORE);
  for (int i = 0; i < stores.count; i++)
    if (tw_exprs_use_var(stores.at[i]->store.indices, stmt->let.var))
      return true;
  return false;
}

static const TwStmt *inline_let(const TwStmt *stmt, void *arena) {
  if (stmt->kind != TW_STMT_LET || chooses_element(arena, stmt))
    return stmt;
  return tw_stmt_replace(arena, stmt->body, stmt->let.var, stmt->let.value);
}

static bool find_obstacle_in_expr(const TwExpr *expr, void *data) {
  Lanes *lanes = data;
  if (expr->op == TW_OP_EXTERN)
    lanes->obstacle = _("%s stays scalar, because it calls a C function");
  else if (expr->lanes > 1)
    lanes->obstacle = _("%s stays a loop, because a loop inside it is vectorized already");
  return !lanes->obstacle;
}

static bool find_obstacle(const TwStmt *stmt, void *data) {
  Lanes *lanes = data;
  const TwVar *var = lanes->loop->var;
  if (stmt->kind == TW_STMT_CALL || tw_stmt_drives_device(stmt))
    lanes->obstacle = _("%s stays scalar, because it calls an intrinsic");
  else if (stmt->kind == TW_STMT_LET)
    lanes->obstacle = _("%s stays scalar, because data chooses the element that each lane updates");
  else if (stmt->kind == TW_STMT_IF && tw_expr_uses_var(stmt->branch.test, var))
    lanes->obstacle = _("%s stays scalar, because a test inside it differs between lanes");
  else if (stmt->kind == TW_STMT_FOR &&
           tw_exprs_use_var(TW_EXPRS(stmt->loop.begin, stmt->loop.end), var))
    lanes->obstacle =
        _("%s stays scalar, because the length of a loop inside it differs between lanes");
  else if (stmt->kind == TW_STMT_STORE && !tw_exprs_use_var(stmt->store.indices, var))
    lanes->obstacle = _("%s stays scalar, because all its lanes would write one element");
  else if (stmt->kind == TW_STMT_ALLOC)
    lanes->obstacle = _("%s stays scalar, because each lane would need its own buffer");
  return !lanes->obstacle;
}

static bool can_widen(Lanes *lanes, const TwStmt *body) {
  tw_stmt_visit(body,
                &(TwVisitor){find_obstacle, .enter_expr = find_obstacle_in_expr, .data = lanes});
  return !lanes->obstacle;
}

static bool measure_store(const TwStmt *stmt, void *data) {
  Lanes *lanes = data;
  int bytes =
      stmt->kind == TW_STMT_STORE ? tw_find_lane_bytes(lanes->arena, stmt, lanes->loop->var) : 1;
  lanes->lane_bytes = MAX(lanes->lane_bytes, bytes);
  return true;
}

static const TwStmt *widen_stmt(const TwStmt *stmt, void *data) {
  const Lanes *lanes = data;
  TwArena *arena = lanes->arena;
  if (stmt->kind == TW_STMT_PREFETCH)
    return tw_stmt_replace(arena, stmt, lanes->loop->var, lanes->loop->begin);
  if (stmt->kind != TW_STMT_STORE)
    return NULL;
  TwStmts pieces = {0};
  TwWidening widening = {arena, lanes->loop->var, NULL, lanes->lanes, lanes->lane_bytes};
  for (int64_t done = 0; done < lanes->extent; done += widening.lanes) {
    while (done + widening.lanes > lanes->extent)
      widening.lanes /= 2;
    g_assert(widening.lanes >= 1);
    widening.first = tw_offset(arena, lanes->loop->begin, done);
    tw_append(arena, &pieces, tw_widen_store(&widening, stmt));
  }
  return tw_block(arena, pieces);
}

typedef struct {
  Vectorizer *vectorizer;
  const TwStmt *loop;
} Remark;

static bool is_from_library(const TwExpr *expr) {
  switch (expr->op) {
  case TW_OP_SIN:
  case TW_OP_COS:
  case TW_OP_POW: return true;
  case TW_OP_ERF:
  case TW_OP_TAN:
  case TW_OP_ASIN:
  case TW_OP_ACOS:
  case TW_OP_ATAN:
  case TW_OP_ATAN2: return expr->type == TW_F64;
  default: return false;
  }
}

static bool remark_on_math(const TwExpr *expr, void *data) {
  const Remark *remark = data;
  Vectorizer *vectorizer = remark->vectorizer;
  TwArena *arena = vectorizer->arena;
  if (expr->lanes > 1 && is_from_library(expr))
    vectorizer->func = tw_func_add_note(
        arena, vectorizer->func,
        tw_arena_printf(arena, _("in %s, the C library computes %s one lane at a time"),
                        tw_loop_get_name(arena, remark->loop), tw_op_name(expr->op)));
  return expr->lanes > 1;
}

static const TwStmt *keep_scalar(Vectorizer *vectorizer, const TwStmt *stmt, const char *why) {
  TwArena *arena = vectorizer->arena;
  const char *note = tw_arena_printf(arena, why, tw_loop_get_name(arena, stmt));
  vectorizer->func = tw_func_add_note(arena, vectorizer->func, note);
  return tw_loop_make_serial(arena, stmt);
}

static const TwStmt *vectorize_loop(Vectorizer *vectorizer, TwFacts *facts, const TwStmt *stmt) {
  TwArena *arena = vectorizer->arena;
  Lanes lanes = {.arena = arena, .loop = &stmt->loop, .lane_bytes = 1};
  if (vectorizer->target->vector_bytes == 0)
    return keep_scalar(vectorizer, stmt, _("%s stays scalar, because ISO C has no vectors"));
  if (!tw_linear_difference(arena, stmt->loop.end, stmt->loop.begin, &lanes.extent))
    return keep_scalar(vectorizer, stmt, _("%s stays scalar, because its length is not constant"));
  const TwStmt *body =
      tw_stmt_rewrite(stmt->body, &(TwRewriter){arena, .after_stmt = inline_let, .data = arena});
  TwStmts allocations = {0};
  body = tw_factor_common_steps(arena, stmt->loop.var, body);
  body = tw_fold_tables_in(arena, vectorizer->func->constants, body);
  body = tw_give_lanes_buffers(arena, &stmt->loop, lanes.extent, body, &allocations);
  if (!can_widen(&lanes, body))
    return keep_scalar(vectorizer, stmt, lanes.obstacle);

  const TwExpr *condition = NULL;
  body = tw_make_loads_safe(facts, tw_stmt_with_body(arena, stmt, body), &condition)->body;
  if (condition && tw_expr_equals_int(condition, 0))
    return tw_loop_make_serial(arena, stmt);
  body = tw_narrow_remainders(facts, &stmt->loop, lanes.extent, body);
  tw_stmt_visit(body, &(TwVisitor){measure_store, .data = &lanes});
  lanes.lanes = vectorizer->target->vector_bytes / lanes.lane_bytes;
  body = tw_stmt_rewrite(body, &(TwRewriter){arena, widen_stmt, .data = &lanes});
  tw_stmt_visit(body,
                &(TwVisitor){.enter_expr = remark_on_math, .data = &(Remark){vectorizer, stmt}});
  for (int i = 0; i < allocations.count; i++)
    body = tw_stmt_with_body(arena, allocations.at[i], body);
  TwOrigin origin = stmt->origin;
  origin.loop = NULL;
  const TwStmt *fallback = tw_loop_make_serial(arena, stmt);
  if (condition)
    tw_append(arena, &vectorizer->fallbacks, fallback);
  return tw_if(arena, origin, condition, body, fallback);
}

static const TwStmt *vectorize(TwFacts *facts, const TwStmt *stmt, void *data);

/* A short tile of several vectors runs those that are whole, and then single elements. */
static const TwStmt *vectorize_short_loop(Vectorizer *vectorizer, TwFacts *facts,
                                          const TwStmt *stmt) {
  TwArena *arena = vectorizer->arena;
  TwFor rest = stmt->loop;
  Lanes lanes = {.arena = arena, .loop = &rest, .lane_bytes = 1};
  if (stmt->body->kind != TW_STMT_STORE || !can_widen(&lanes, stmt->body))
    return stmt;
  measure_store(stmt->body, &lanes);
  int count = vectorizer->target->vector_bytes / lanes.lane_bytes;
  while (lanes.lane_bytes < 4 && count > 8 && rest.bound < 2 * count)
    count /= 2;
  if (count < 2 || rest.bound < 2 * count)
    return stmt;
  const TwExpr *zero = tw_int(arena, 0);
  const TwExpr *extent = tw_max(arena, tw_sub(arena, rest.end, rest.begin), zero);
  TwFor whole = {tw_var_new(arena, rest.var->name, TW_INDEX), zero,
                 .end = tw_simplify(facts, tw_floor_div(arena, extent, count))};
  TwFor inner = {tw_var_new(arena, rest.var->name, TW_INDEX), zero, tw_int(arena, count),
                 .mark = TW_LOOP_VECTOR};
  const TwExpr *first = tw_add(arena, rest.begin, tw_scale(arena, tw_var(arena, whole.var), count));
  const TwStmt *body =
      tw_stmt_replace(arena, stmt->body, rest.var, tw_add(arena, first, tw_var(arena, inner.var)));
  body = tw_for(arena, stmt->origin, whole, tw_for(arena, stmt->origin, inner, body));
  rest.begin = tw_add(arena, rest.begin, tw_scale(arena, whole.end, count));
  return tw_sequence(arena, vectorize(facts, body, vectorizer),
                     tw_for(arena, stmt->origin, rest, stmt->body));
}

/* Lanes have no order, so those of a reversed axis are taken upwards, in which they lie in memory.
 */
static const TwStmt *turn_upwards(TwFacts *facts, const TwStmt *stmt) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwFor *loop = &stmt->loop;
  TwStmts stores = tw_stmt_list(arena, stmt->body, TW_STMT_STORE);
  TwExprs indices = stores.count > 0 ? stores.at[stores.count - 1]->store.indices : (TwExprs){0};
  int64_t step = 0;
  if (indices.count == 0 ||
      !tw_linear_isolate(arena, indices.at[indices.count - 1], loop->var, &step, NULL) || step >= 0)
    return stmt;
  const TwExpr *last = tw_offset(arena, tw_add(arena, loop->begin, loop->end), -1);
  const TwStmt *body =
      tw_stmt_replace(arena, stmt->body, loop->var, tw_sub(arena, last, tw_var(arena, loop->var)));
  return tw_simplify_children(facts, tw_stmt_with_body(arena, stmt, body));
}

/* NULL unless some of its vectors would compute other things than the rest. */
static const TwStmt *separate_ranges(const Vectorizer *vectorizer, TwFacts *facts,
                                     const TwStmt *stmt) {
  enum { SHORTEST_VECTOR = 16 }; /* bytes */
  Lanes lanes = {.arena = vectorizer->arena, .loop = &stmt->loop, .lane_bytes = 1};
  if (vectorizer->target->vector_bytes == 0 || !tw_has_lane_ranges(stmt) ||
      !can_widen(&lanes, stmt->body))
    return NULL;
  tw_stmt_visit(stmt->body, &(TwVisitor){measure_store, .data = &lanes});
  return tw_separate_lane_ranges(facts, stmt, SHORTEST_VECTOR / lanes.lane_bytes);
}

static const TwStmt *vectorize(TwFacts *facts, const TwStmt *stmt, void *data) {
  if (tw_stmt_is_loop(stmt, TW_LOOP_VECTOR) ||
      (tw_stmt_is_loop(stmt, TW_LOOP_SERIAL) && stmt->loop.is_short_vector))
    stmt = turn_upwards(facts, stmt);
  stmt = tw_rewrite_children(facts, stmt, vectorize, data);
  if (tw_stmt_is_loop(stmt, TW_LOOP_SERIAL) && stmt->loop.is_short_vector)
    return vectorize_short_loop(data, facts, stmt);
  if (!tw_stmt_is_loop(stmt, TW_LOOP_VECTOR))
    return stmt;
  const TwStmt *parts = tw_separate_phases(facts, stmt);
  parts = parts ? parts : separate_ranges(data, facts, stmt);
  return parts ? vectorize(facts, parts, data) : vectorize_loop(data, facts, stmt);
}

const TwFunc *tw_vectorize_loops(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                 GError **error) {
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, func);
  Vectorizer vectorizer = {arena, target, .func = func};
  const TwStmt *body = vectorize(facts, func->body, &vectorizer);
  body = tw_merge_fallbacks(facts, body, vectorizer.fallbacks);
  return tw_func_with_body(arena, vectorizer.func, body);
}

/* Most loops hold nothing that could be in the way, which shows without any reasoning. */
static bool is_plain(TwArena *arena, const TwStmt *loop) {
  TwStmts inner = tw_stmt_list(arena, loop->body, TW_STMT_FOR);
  for (int i = 0; i < inner.count; i++)
    if (inner.at[i]->loop.mark == TW_LOOP_VECTOR)
      return false;
  return can_widen(
      &(Lanes){.arena = arena, .loop = &loop->loop},
      tw_stmt_rewrite(loop->body, &(TwRewriter){arena, .after_stmt = inline_let, .data = arena}));
}

typedef struct {
  Vectorizer vectorizer;
  const TwStmt *loop;
  const TwStmt *result;
} Rehearsal;

static const TwStmt *rehearse(TwFacts *facts, const TwStmt *stmt, void *data) {
  Rehearsal *rehearsal = data;
  if (!stmt || rehearsal->result)
    return stmt;
  if (stmt != rehearsal->loop)
    return tw_rewrite_children(facts, stmt, rehearse, data);
  const TwStmt *separated = tw_separate_full_tiles(facts, tw_simplify_stmt(facts, stmt));
  rehearsal->result = vectorize(facts, separated, &rehearsal->vectorizer);
  return stmt;
}

const char *tw_explain_scalar_store(TwArena *arena, const TwFunc *nest, const TwStmt *loop,
                                    const TwStmt *store, int vector_bytes) {
  if (is_plain(arena, loop))
    return NULL;
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, nest);
  Rehearsal rehearsal = {{arena, &(TwTarget){.vector_bytes = vector_bytes}, .func = nest},
                         .loop = loop};
  rehearse(facts, nest->body, &rehearsal);
  TwStmts stores = tw_stmt_list(arena, rehearsal.result, TW_STMT_STORE);
  for (int i = 0; i < stores.count; i++) {
    TwOrigin origin = stores.at[i]->origin;
    if (stores.at[i]->store.value->lanes > 1 && origin.role == store->origin.role &&
        g_strcmp0(origin.stage, store->origin.stage) == 0)
      return NULL;
  }
  TwStrings notes = rehearsal.vectorizer.func->notes;
  return notes.count > nest->notes.count ? notes.at[notes.count - 1] : NULL;
}
