/* Lowering leaves out the unchanged elements that it can tell from indices alone. Where data
 * decides, the store still chooses between a new value and the old one. That choice becomes a test
 * around the store, but for the parts that differ between the lanes of a vector:
 *
 *   for t < L: for d < D:                       for max(p[0], 0) <= t < min(p[0] + 1, L): for d <
 * D: x[t, d] = select(t == p[0], r[d], x[t, d])  if t == p[0]: x[t, d] = r[d]
 *
 * The tests are then carried outwards, as what a statement needs in order to do anything. At each
 * loop, those that are linear in its variable narrow its range, and are weakened over it, so that
 * the outer loop of a split is narrowed too. The store keeps its own test, so a need that is
 * dropped on the way costs only time. */
#include "core/passes/backend/unchanged.h"

#include "core/analysis/interval.h"
#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"
#include "core/ir/widening.h"

/* What a statement does that outlasts it. */
typedef struct {
  TwTensors written;
  bool writes_output;
  TwExprs needs; /* where one is false, it changes no output */
} Outlasting;

typedef struct {
  TwArena *arena;
  TwVars lanes;    /* the vector loops around the statement */
  Outlasting *sum; /* of the statements so far in the innermost loop, or allocation */
} Skipper;

static void add_outlasting(TwArena *arena, Outlasting *sum, Outlasting more) {
  for (int i = 0; i < more.written.count; i++)
    tw_tensors_add(arena, &sum->written, more.written.at[i]);
  if (!more.writes_output)
    return;
  TwExprs common = {0};
  for (int i = 0; i < more.needs.count; i++)
    if (!sum->writes_output || tw_exprs_find(sum->needs, more.needs.at[i]) >= 0)
      tw_append(arena, &common, more.needs.at[i]);
  sum->needs = common;
  sum->writes_output = true;
}

static void add_write(const Skipper *skipper, const TwTensor *buffer, TwExprs needs) {
  Outlasting write = {.writes_output = buffer->kind != TW_TENSOR_SCRATCH, .needs = needs};
  tw_append(skipper->arena, &write.written, buffer);
  add_outlasting(skipper->arena, skipper->sum, write);
}

/* The tests under which `*value`, which becomes what is then chosen, is not `old`. */
static TwExprs take_tests(TwArena *arena, const TwExpr **value, const TwExpr *old) {
  TwExprs tests = {0};
  while ((*value)->op == TW_OP_SELECT) {
    const TwExpr *const *args = (*value)->args.at;
    bool keeps_if_true = tw_expr_equal(args[1], old);
    if (!keeps_if_true && !tw_expr_equal(args[2], old))
      break;
    TwExprs parts =
        tw_operands(arena, keeps_if_true ? tw_negate(arena, args[0]) : args[0], TW_OP_AND);
    for (int i = 0; i < parts.count; i++)
      tw_append(arena, &tests, parts.at[i]);
    *value = args[keeps_if_true ? 2 : 1];
  }
  return tests;
}

/* A comparison of an index with data, as one of two indices; any other test as it is. */
static const TwExpr *compare_as_indices(TwArena *arena, const TwExpr *test) {
  if (!tw_op_is_comparison(test->op) || test->args.at[0]->type != TW_I64)
    return test;
  const TwExpr *a = tw_strip_widening(test->args.at[0]), *b = tw_strip_widening(test->args.at[1]);
  if (a->type != TW_INDEX && b->type != TW_INDEX)
    return test;
  return tw_binary(arena, test->op, tw_cast(arena, TW_INDEX, a), tw_cast(arena, TW_INDEX, b));
}

static const TwStmt *guard_store(const Skipper *skipper, const TwStmt *stmt) {
  TwArena *arena = skipper->arena;
  const TwExpr *value = stmt->store.value, *old = tw_store_get_target(arena, stmt);
  bool is_in_place = stmt->store.buffer->home != NULL;
  TwExprs tests = is_in_place ? take_tests(arena, &value, old) : (TwExprs){0};
  if (is_in_place && tw_expr_equal(value, old))
    return tw_block(arena, (TwStmts){0});
  TwExprs steady = {0}, needs = {0};
  for (int i = 0; i < tests.count; i++) {
    /* A test may be what makes the loads of later ones safe. */
    bool is_guarded = steady.count < i && tw_expr_has_op(tests.at[i], TW_OPS_MEMORY);
    if (!is_guarded && !tw_expr_uses_any(tests.at[i], skipper->lanes))
      tw_append(arena, &steady, tests.at[i]);
    tw_append(arena, &needs, compare_as_indices(arena, tests.at[i]));
  }
  add_write(skipper, stmt->store.buffer, needs);
  if (steady.count == tests.count && tests.count > 0)
    stmt = tw_store(arena, stmt->origin, stmt->store.buffer, stmt->store.indices, value,
                    stmt->store.claim);
  return tw_if(arena, stmt->origin, tw_and_all(arena, steady), stmt, NULL);
}

/* Whether it can be evaluated where the facts hold, and keeps its value through these writes. */
static bool is_settled(TwFacts *facts, const TwExpr *expr, TwTensors written) {
  TwArena *arena = tw_facts_get_arena(facts);
  bool is_load = expr->op == TW_OP_LOAD;
  if (expr->op == TW_OP_EXTERN || (is_load && tw_tensors_contain(written, expr->tensor)) ||
      (tw_type_is_float(expr->type) && expr->args.count > 0 && !is_load)) /* it may round twice */
    return false;
  for (int i = 0; i < expr->args.count; i++) {
    const TwExpr *operand = expr->args.at[i];
    if (!is_settled(facts, operand, written) ||
        (is_load &&
         !(tw_facts_prove_le(facts, tw_int(arena, 0), operand) &&
           tw_facts_prove_le(facts, tw_offset(arena, operand, 1), expr->tensor->shape.at[i]))))
      return false;
  }
  return true;
}

static bool writes_scratch(TwTensors written) {
  for (int i = 0; i < written.count; i++)
    if (written.at[i]->kind == TW_TENSOR_SCRATCH)
      return true;
  return false;
}

static bool is_linear_in(TwArena *arena, const TwExpr *test, const TwVar *var) {
  TwLinear slack;
  int64_t factor = 0;
  return tw_linear_slack(arena, test, &slack) &&
         tw_linear_isolate(arena, tw_linear_to_expr(arena, slack), var, &factor, NULL);
}

/* The facts are those outside the loop. Changes `inner->needs` to those of the loop as a whole. */
static const TwStmt *narrow_loop(TwFacts *facts, const TwStmt *stmt, Outlasting *inner,
                                 bool may_narrow) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwFor loop = stmt->loop;
  TwInterval whole = {loop.begin, tw_offset(arena, loop.end, -1)}, range = whole;
  TwExprs outer = {0}, tests = {0};
  TwExprs parts = tw_split_condition(arena, tw_and_all(arena, inner->needs), loop.var);
  for (int i = 0; i < parts.count; i++) {
    const TwExpr *need = parts.at[i];
    if (!tw_expr_uses_var(need, loop.var)) {
      tw_append(arena, &outer, need);
    } else if (is_linear_in(arena, need, loop.var)) {
      if (is_settled(facts, need, inner->written))
        range = tw_narrow_range(arena, range, loop.var, need);
      if ((need = tw_weaken_over(facts, need, loop.var, whole)))
        tw_append(arena, &outer, need);
    } else if (tw_stmt_list(arena, stmt->body, TW_STMT_FOR).count > 0) {
      int depth = tw_facts_depth(facts);
      tw_facts_enter(facts, stmt);
      if (is_settled(facts, need, inner->written))
        tw_append(arena, &tests, need);
      tw_facts_drop_to(facts, depth);
    }
  }
  inner->needs = outer;
  if (!may_narrow)
    return stmt;
  if (!tw_loop_marks[loop.mark].is_expanded) {
    loop.begin = range.low;
    loop.end = range.high == whole.high ? loop.end : tw_offset(arena, range.high, 1);
  }
  TwOrigin origin = stmt->origin;
  origin.loop = NULL;
  return tw_for(arena, stmt->origin, loop,
                tw_if(arena, origin, tw_and_all(arena, tests), stmt->body, NULL));
}

static TwExprs drop_needs_of(TwArena *arena, TwExprs needs, const TwTensor *buffer) {
  TwExprs kept = {0};
  for (int i = 0; i < needs.count; i++)
    if (!tw_expr_loads_from(needs.at[i], buffer))
      tw_append(arena, &kept, needs.at[i]);
  return kept;
}

static Outlasting leave_allocation(TwArena *arena, Outlasting inner, const TwTensor *buffer) {
  Outlasting outer = {.writes_output = inner.writes_output,
                      .needs = drop_needs_of(arena, inner.needs, buffer)};
  for (int i = 0; i < inner.written.count; i++)
    if (inner.written.at[i] != buffer)
      tw_append(arena, &outer.written, inner.written.at[i]);
  return outer;
}

static const TwStmt *skip_in(TwFacts *facts, const TwStmt *stmt, void *data) {
  const Skipper *outer = data;
  TwArena *arena = outer->arena;
  if (stmt->kind == TW_STMT_STORE)
    return guard_store(outer, stmt);
  /* Later iterations may rely on it, so it counts as always changing an output. */
  if (tw_stmt_drives_device(stmt))
    add_outlasting(arena, outer->sum, (Outlasting){.writes_output = true});
  if (stmt->kind == TW_STMT_CALL) {
    add_write(outer, stmt->call.operands.at[stmt->call.operands.count - 1].buffer, (TwExprs){0});
    return stmt;
  }
  Outlasting inner = {.writes_output = stmt->kind == TW_STMT_EVAL};
  Skipper skipper = {arena, outer->lanes, &inner};
  if (tw_stmt_is_loop(stmt, TW_LOOP_VECTOR) ||
      (stmt->kind == TW_STMT_FOR && stmt->loop.is_short_vector))
    tw_append(arena, &skipper.lanes, stmt->loop.var);
  stmt = tw_rewrite_children(facts, stmt, skip_in, &skipper);
  /* An iteration that changes no output may still fill a buffer for a later one. */
  if (stmt->kind == TW_STMT_FOR && inner.needs.count > 0)
    stmt = narrow_loop(facts, stmt, &inner,
                       skipper.lanes.count == 0 && !writes_scratch(inner.written));
  else if (stmt->kind == TW_STMT_ALLOC)
    inner = leave_allocation(arena, inner, stmt->alloc.buffer);
  else if (stmt->kind == TW_STMT_LET)
    inner.needs = (TwExprs){0};
  add_outlasting(arena, outer->sum, inner);
  return stmt;
}

static bool find_store_in_place(const TwStmt *stmt, void *is_found) {
  *(bool *)is_found |= stmt->kind == TW_STMT_STORE && stmt->store.buffer->home;
  return true;
}

const TwStmt *tw_skip_unchanged(TwFacts *facts, const TwStmt *body) {
  bool is_found = false;
  tw_stmt_visit(body, &(TwVisitor){find_store_in_place, .data = &is_found});
  Outlasting all = {.writes_output = false};
  Skipper skipper = {tw_facts_get_arena(facts), .sum = &all};
  return is_found ? skip_in(facts, body, &skipper) : body;
}
