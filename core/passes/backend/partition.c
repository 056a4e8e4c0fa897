#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"

enum {
  LONGEST_UNNAMED_CUT = 20, /* nodes */
  MOST_CHOICES = 10,        /* in a loop's bounds; more would make later questions to isl slow */
};

/* The iteration at which the test stops holding for good, or with `starts` the one from which it
 * holds for good; NULL if there is none. The part of it that is the same in all is left `*steady`.
 */
static const TwExpr *find_cut(TwFacts *facts, const TwFor *loop, const TwExpr *test, bool starts,
                              const TwExpr **steady) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs conditions = tw_operands(arena, test, TW_OP_AND);
  const TwExpr *cut = NULL;
  *steady = NULL;
  for (int i = 0; i < conditions.count; i++) {
    const TwExpr *condition = conditions.at[i];
    const TwExpr *turn =
        tw_find_first_failure(arena, starts ? tw_negate(arena, condition) : condition, loop->var);
    if (!tw_expr_uses_var(condition, loop->var))
      *steady = tw_and(arena, *steady, condition);
    else if (turn)
      cut = cut ? (starts ? tw_max : tw_min)(arena, turn, cut) : turn;
    else
      return NULL;
  }
  return cut ? tw_simplify(facts, tw_max(arena, tw_min(arena, cut, loop->end), loop->begin)) : NULL;
}

/* The branch that a body ends in, if only prefetches come before it. */
static const TwStmt *find_branch(TwArena *arena, const TwStmt *body, const TwStmt **prefetches) {
  if (body->kind == TW_STMT_BLOCK && body->block.count > 0) {
    TwStmts before = {.at = body->block.at, .count = body->block.count - 1};
    for (int i = 0; i < before.count; i++)
      if (before.at[i]->origin.role != TW_ROLE_PREFETCH)
        return NULL;
    *prefetches = tw_block(arena, before);
    body = body->block.at[before.count];
  }
  return body->kind == TW_STMT_IF ? body : NULL;
}

/* One end of a part of a loop. */
typedef struct {
  const TwExpr *at;
  int choices; /* the minimums, maximums and selects that it rests on, also through names */
} Cut;

static int count_choices(const TwExpr *expr, Cut begin, Cut end) {
  if (expr->op == TW_OP_VAR)
    return tw_expr_equal(expr, begin.at) ? begin.choices
           : tw_expr_equal(expr, end.at) ? end.choices
                                         : 0;
  int count = tw_op_is(expr->op, TW_OPS_EXTREME | TW_OPS_CHOICE);
  for (int i = 0; i < expr->args.count; i++)
    count += count_choices(expr->args.at[i], begin, end);
  return count;
}

typedef struct {
  TwFacts *facts;
  const TwStmt *stmt; /* the whole loop */
  Cut begin;
  Cut end;
} LoopPart;

static const TwStmt *write_parts(LoopPart part, const TwStmt *body);

static TwOrigin find_origin(LoopPart part) {
  TwOrigin origin = part.stmt->origin;
  origin.loop = NULL;
  return origin;
}

/* The iterations before the cut, or those from it on, if `given` holds. */
static const TwStmt *write_side(LoopPart part, Cut cut, bool is_later, const TwExpr *given,
                                const TwStmt *body) {
  int depth = tw_facts_depth(part.facts);
  tw_facts_assume(part.facts, given);
  *(is_later ? &part.begin : &part.end) = cut;
  body = write_parts(part, body);
  tw_facts_drop_to(part.facts, depth);
  return body ? tw_if(tw_facts_get_arena(part.facts), find_origin(part), given, body, NULL) : NULL;
}

/* `sides` are the bodies for where the test holds and where it fails. */
static const TwStmt *write_sides(LoopPart part, Cut cut, bool starts, const TwExpr *steady,
                                 const TwStmt *const sides[2]) {
  TwArena *arena = tw_facts_get_arena(part.facts);
  Cut never = starts ? part.end : part.begin;
  Cut other = cut;
  if (steady)
    other = (Cut){tw_simplify(part.facts, tw_select(arena, steady, cut.at, never.at)),
                  cut.choices + never.choices + 1};
  /* Among further cuts, a test around the loops is plainer than a select in all their bounds. */
  const TwStmt *prefetches = NULL;
  bool is_only_cut =
      !tw_stmt_is_empty(sides[1]) && tw_expr_equal(never.at, part.stmt->loop.begin) &&
      tw_expr_equal(part.end.at, part.stmt->loop.end) && !find_branch(arena, sides[0], &prefetches);
  const TwStmt *yes =
      write_side(part, is_only_cut ? other : cut, starts, is_only_cut ? NULL : steady, sides[0]);
  const TwStmt *no = write_side(part, other, !starts, NULL, sides[1]);
  return tw_sequence(arena, starts ? no : yes, starts ? yes : no);
}

/* A slanted row of tiles is short at both ends. Gives the branch as one test for each end, the far
 * one outside; or NULL. */
static const TwStmt *test_each_end(TwArena *arena, const TwFor *loop, const TwStmt *branch) {
  TwExprs conditions = tw_operands(arena, branch->branch.test, TW_OP_AND);
  const TwExpr *near = NULL, *far = NULL;
  bool has_far_end = false;
  for (int i = 0; i < conditions.count; i++) {
    const TwExpr *condition = conditions.at[i];
    bool ends = tw_find_first_failure(arena, condition, loop->var);
    has_far_end |= ends;
    if (ends || !tw_expr_uses_var(condition, loop->var))
      far = tw_and(arena, far, condition);
    else if (tw_find_first_failure(arena, tw_negate(arena, condition), loop->var))
      near = tw_and(arena, near, condition);
    else
      return NULL;
  }
  const TwStmt *otherwise = branch->branch.otherwise;
  return near && has_far_end
             ? tw_if(arena, branch->origin, far,
                     tw_if(arena, branch->origin, near, branch->body, otherwise), otherwise)
             : NULL;
}

static bool is_slanted(const TwFor *loop) {
  return loop->begin->op != TW_OP_CONST && loop->begin->op != TW_OP_SELECT;
}

/* The part with this body, as several loops if the body only chooses between them. */
static const TwStmt *write_parts(LoopPart part, const TwStmt *body) {
  TwFacts *facts = part.facts;
  TwArena *arena = tw_facts_get_arena(facts);
  if (tw_stmt_is_empty(body))
    return NULL;
  TwFor loop = part.stmt->loop;
  loop.begin = part.begin.at;
  loop.end = part.end.at;
  const TwStmt *prefetches = NULL;
  const TwStmt *branch = find_branch(arena, body, &prefetches);
  const TwExpr *test = branch ? branch->branch.test : NULL;
  /* A border tile tests its distance from the ends of the tensor, in a loop of a trip or two. */
  if (!test || !tw_is_about_indices(test) || part.begin.choices + part.end.choices > MOST_CHOICES ||
      (body != part.stmt->body && tw_has_product_of_variables(test)))
    return tw_for(arena, part.stmt->origin, loop, body);
  const TwExpr *steady = NULL;
  Cut cut = {.at = find_cut(facts, &loop, test, false, &steady)};
  bool starts = !cut.at;
  if (starts && !(cut.at = find_cut(facts, &loop, test, true, &steady))) {
    const TwStmt *nested =
        is_slanted(&part.stmt->loop) ? test_each_end(arena, &loop, branch) : NULL;
    return nested ? write_parts(part, tw_sequence(arena, prefetches, nested))
                  : tw_for(arena, part.stmt->origin, loop, body);
  }
  cut.choices = count_choices(cut.at, part.begin, part.end);
  const TwStmt *sides[] = {tw_sequence(arena, prefetches, branch->body),
                           tw_sequence(arena, prefetches, branch->branch.otherwise)};
  if (tw_expr_count_nodes(cut.at, LONGEST_UNNAMED_CUT) <= LONGEST_UNNAMED_CUT ||
      tw_stmt_is_empty(sides[1]))
    return write_sides(part, cut, starts, steady, sides);
  const TwVar *var = tw_var_new(arena, tw_arena_printf(arena, "%s_cut", loop.var->name), TW_INDEX);
  const TwStmt *let = tw_let(arena, find_origin(part), var, cut.at, NULL);
  int depth = tw_facts_depth(facts);
  tw_facts_enter(facts, let);
  cut.at = tw_var(arena, var);
  body = write_sides(part, cut, starts, steady, sides);
  tw_facts_drop_to(facts, depth);
  return tw_stmt_with_body(arena, let, body);
}

static const TwStmt *partition(TwFacts *facts, const TwStmt *stmt, void *data) {
  stmt = tw_rewrite_children(facts, stmt, partition, data);
  if (!tw_stmt_is_loop(stmt, TW_LOOP_SERIAL) || tw_stmt_is_empty(stmt->body))
    return stmt;
  return write_parts((LoopPart){facts, stmt, {stmt->loop.begin, 0}, {stmt->loop.end, 0}},
                     stmt->body);
}

const TwStmt *tw_partition_loops(TwFacts *facts, const TwStmt *body) {
  return partition(facts, body, NULL);
}
