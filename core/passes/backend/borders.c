/* Loop versioning for borders. turns.c finds a border, with a condition for each side of it. The
 * body is written once for each side and once for the iterations that straddle it, and each copy is
 * simplified with what is then known. The sides are searched again:
 *
 *   for o:                                          for o:
 *     vectorized for i < 8:                           if 8 * o + 8 <= n:       … A[8 * o + i]
 *       … select(8 * o + i < n, A[…], B[…])           else if n <= 8 * o:      … B[8 * o + i - n]
 *                                                     else:                    … select(…)
 *
 * The iterations keep their order, so this suits any loop, a parallel one too. */
#include "core/passes/backend/borders.h"

#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/passes/backend/integer-indices.h"
#include "core/passes/backend/turns.h"
#include "core/passes/backend/wraps.h"

/* What the copies of one body may add to the code, with those of the loops inside it. */
enum { MOST_COPIES = 12, MOST_ADDED_NODES = 60000 };

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  TwStmts loops;
  double *allowance; /* in nodes; NULL outside any body that has copies */
} Separator;

typedef struct {
  double copies;
  double nodes;
  bool has_choice;
  bool has_remainder;
  bool has_integer; /* an i64 */
} BodySurvey;

static double count_unrolled(const TwStmt *stmt) {
  return tw_stmt_is_loop(stmt, TW_LOOP_UNROLLED) ? (double)MAX(stmt->loop.bound, 1) : 1;
}

static bool survey_expr(const TwExpr *expr, void *data) {
  BodySurvey *survey = data;
  survey->nodes += survey->copies;
  survey->has_choice |= tw_is_index_choice(expr);
  survey->has_integer |= expr->type == TW_I64;
  survey->has_remainder |= expr->op == TW_OP_MOD && expr->type == TW_INDEX;
  return true;
}

static bool survey_stmt(const TwStmt *stmt, void *data) {
  BodySurvey *survey = data;
  survey->copies *= count_unrolled(stmt);
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_LET)
    tw_expr_visit(stmt->kind == TW_STMT_LET ? stmt->let.value : stmt->store.value,
                  &(TwVisitor){.enter_expr = survey_expr, .data = survey});
  return true;
}

static void leave_surveyed(const TwStmt *stmt, void *survey) {
  ((BodySurvey *)survey)->copies /= count_unrolled(stmt);
}

/* Looks at the values that are computed, as they will be after unrolling. */
static BodySurvey survey_body(const TwStmt *stmt) {
  BodySurvey survey = {.copies = 1};
  tw_stmt_visit(stmt, &(TwVisitor){survey_stmt, leave_surveyed, .data = &survey});
  return survey;
}

/* Only for integers: 0 times an infinity or a NaN is a NaN. */
static const TwExpr *fold_zero_product(const TwExpr *expr, void *arena) {
  const TwExpr *const *args = expr->args.at;
  if (expr->op == TW_OP_CAST)
    return args[0]->op == TW_OP_CONST ? tw_cast_folded(arena, expr->type, args[0]) : expr;
  for (int i = 0; expr->op == TW_OP_MUL && i < 2; i++)
    if (tw_expr_equals_int(args[i], 0))
      return args[i];
  return expr;
}

/* A sum starts at +0, so it is never the -0 that adding +0 would change. */
static const TwStmt *drop_idle_update(const TwStmt *stmt, void *arena) {
  if (stmt->kind == TW_STMT_CALL)
    return stmt;
  if (stmt->kind != TW_STMT_STORE || stmt->origin.role != TW_ROLE_UPDATE)
    return NULL;
  const TwExpr *value = stmt->store.value;
  if (value->args.count != 2 ||
      !(value->op == TW_OP_ADD || value->op == TW_OP_MUL || tw_op_is(value->op, TW_OPS_EXTREME)))
    return stmt;
  const TwExpr *term = tw_expr_rewrite(
      value->args.at[1], &(TwRewriter){arena, .after_expr = fold_zero_product, .data = arena});
  bool is_idle = term->op == TW_OP_CONST &&
                 term->value.i == tw_reducer_identity(value->op, value->type).i &&
                 tw_expr_equal(value->args.at[0], tw_store_get_target(arena, stmt));
  return is_idle ? tw_block(arena, (TwStmts){0}) : stmt;
}

static const TwStmt *specialize(const Separator *separator, const TwStmt *stmt) {
  TwArena *arena = separator->arena;
  stmt = tw_simplify_stmt(separator->facts, stmt);
  const TwStmt *busy = tw_stmt_rewrite(stmt, &(TwRewriter){arena, drop_idle_update, .data = arena});
  return busy == stmt ? stmt : tw_simplify_stmt(separator->facts, busy);
}

static const TwStmt *find_loops(TwFacts *facts, const TwStmt *stmt, void *data);
static const TwStmt *cut(Separator *separator, const TwStmt *stmt, TwExprs passed);

/* The version for one side. An interior that has a border to fall back on also leaves it the rows
 * in which other dimensions are padded, and adds that to its `*condition`. */
static const TwStmt *write_side(Separator *separator, const TwStmt *stmt, TwExprs passed,
                                const TwExpr **condition, bool has_fallback) {
  TwFacts *facts = separator->facts;
  int depth = tw_facts_depth(facts);
  tw_facts_assume(facts, *condition);
  stmt = specialize(separator, stmt);
  TwBorder next;
  const TwExpr *unpadded = has_fallback ? tw_find_unpadded(facts, stmt) : NULL;
  if (unpadded && !tw_find_border(facts, separator->loops, stmt, passed, &next)) {
    *condition = tw_and(separator->arena, *condition, unpadded);
    tw_facts_assume(facts, unpadded);
    stmt = specialize(separator, stmt);
  }
  *separator->allowance -= survey_body(stmt).nodes;
  stmt = cut(separator, stmt, passed);
  tw_facts_drop_to(facts, depth);
  return stmt;
}

static const TwStmt *write_branch(TwArena *arena, TwOrigin origin, const TwExpr *test,
                                  const TwStmt *yes, const TwStmt *no) {
  origin.loop = NULL;
  if (!tw_stmt_is_empty(yes))
    return tw_if(arena, origin, test, yes, no);
  return tw_stmt_is_empty(no) ? no : tw_if(arena, origin, tw_negate(arena, test), no, NULL);
}

/* `sides` holds the conditions of those sides that are still to be written. */
static const TwStmt *write_versions(Separator *separator, const TwStmt *stmt, TwExprs passed,
                                    TwExprs sides, bool is_straddled) {
  TwFacts *facts = separator->facts;
  TwArena *arena = separator->arena;
  if (sides.count == 0) {
    stmt = specialize(separator, stmt);
    *separator->allowance -= survey_body(stmt).nodes;
    return find_loops(facts, stmt, separator);
  }
  const TwExpr *test = sides.at[0];
  const TwStmt *yes = write_side(separator, stmt, passed, &test, is_straddled);
  if (sides.count == 1 && !is_straddled)
    return yes;
  int depth = tw_facts_depth(facts);
  tw_facts_assume(facts, tw_negate(arena, test));
  TwExprs others = {.at = sides.at + 1, .count = sides.count - 1};
  const TwStmt *no = write_versions(separator, stmt, passed, others, is_straddled);
  tw_facts_drop_to(facts, depth);
  return write_branch(arena, separator->loops.at[separator->loops.count - 1]->origin, test, yes,
                      no);
}

/* Cuts the innermost of the separator's loops, at the borders of `stmt`. */
static const TwStmt *cut(Separator *separator, const TwStmt *stmt, TwExprs passed) {
  TwFacts *facts = separator->facts;
  TwArena *arena = separator->arena;
  BodySurvey survey = survey_body(stmt);
  if (!survey.has_choice)
    return stmt;
  double allowance = MIN(MOST_COPIES * survey.nodes, MOST_ADDED_NODES);
  Separator inner = *separator;
  inner.allowance = separator->allowance ? separator->allowance : &allowance;
  TwBorder border;
  if (*inner.allowance < 2 * survey.nodes ||
      !tw_find_border(facts, separator->loops, stmt, passed, &border))
    return find_loops(facts, stmt, separator);
  for (int i = 0; i < border.names.count; i++)
    tw_append(arena, &passed, border.names.at[i]);
  TwExprs sides = {0};
  if (border.before->op != TW_OP_CONST)
    tw_append(arena, &sides, border.before);
  if (border.after->op != TW_OP_CONST)
    tw_append(arena, &sides, border.after);
  if (sides.count == 0)
    return cut(separator, stmt, passed);
  bool is_straddled = !tw_facts_prove(facts, tw_join_operands(arena, sides, TW_OP_OR));
  *inner.allowance += survey.nodes;
  return write_versions(&inner, stmt, passed, sides, is_straddled);
}

static const TwStmt *cut_narrowly(TwFacts *facts, const TwStmt *stmt, void *separator);

static bool has_border(const Separator *separator, const TwStmt *stmt) {
  TwBorder border;
  return tw_find_border(separator->facts, separator->loops, stmt, (TwExprs){0}, &border);
}

/* The statements of one stage are copied together, so that its start and its updates stay
 * neighbours. Those of other stages are left out. */
static const TwStmt *cut_block(Separator *separator, TwStmts items) {
  TwArena *arena = separator->arena;
  TwStmts result = {0};
  for (int first = 0, end = 1; first < items.count; first = end++) {
    while (end < items.count &&
           g_strcmp0(items.at[end]->origin.stage, items.at[first]->origin.stage) == 0)
      end++;
    const TwStmt *run = tw_block(arena, (TwStmts){.at = items.at + first, .count = end - first});
    bool is_whole = end - first > 1 && has_border(separator, run);
    for (int i = first; is_whole && i < end; i++)
      is_whole = items.at[i]->kind != TW_STMT_IF;
    if (is_whole)
      tw_append(arena, &result, cut(separator, run, (TwExprs){0}));
    for (int i = first; !is_whole && i < end; i++)
      tw_append(arena, &result, cut_narrowly(separator->facts, items.at[i], separator));
  }
  return tw_block(arena, result);
}

/* Goes down to the part of a loop's body that needs copies. */
static const TwStmt *cut_narrowly(TwFacts *facts, const TwStmt *stmt, void *separator) {
  if (stmt->kind == TW_STMT_BLOCK)
    return cut_block(separator, stmt->block);
  if (stmt->kind == TW_STMT_IF ||
      (stmt->kind == TW_STMT_ALLOC && !tw_fits_registers(stmt->alloc.buffer)))
    return tw_rewrite_children(facts, stmt, cut_narrowly, separator);
  return cut(separator, stmt, (TwExprs){0});
}

static const TwStmt *find_loops(TwFacts *facts, const TwStmt *stmt, void *data) {
  if (stmt->kind == TW_STMT_CALL)
    return stmt;
  if (stmt->kind != TW_STMT_FOR)
    return tw_rewrite_children(facts, stmt, find_loops, data);
  if (stmt->loop.is_short_vector || !survey_body(stmt->body).has_choice)
    return stmt;
  Separator inner = *(const Separator *)data;
  tw_append(inner.arena, &inner.loops, stmt);
  return tw_rewrite_children(facts, stmt, cut_narrowly, &inner);
}

const TwStmt *tw_separate_borders(TwFacts *facts, const TwStmt *stmt) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (survey_body(stmt).has_integer)
    stmt = tw_make_integers_indices(arena, stmt);
  if (survey_body(stmt).has_remainder)
    stmt = tw_unwrap_remainders(facts, stmt);
  return find_loops(facts, stmt, &(Separator){.facts = facts, .arena = arena});
}
