/* Loop versioning for tails. A tile is a vector or unrolled loop with all inside it, or a call.
 * It is short where it runs fewer iterations than its bound, and full otherwise:
 *
 *   for o:                                    for o:
 *     vectorized for i < min(8, n - 8 * o)      if 8 <= n - 8 * o:  vectorized for i < 8
 *                                               else:               for i < n - 8 * o
 *
 * `shape` finds the conditions under which a tile is full, and makes either version of it.
 * `separate` goes down the nest, and places each test as far out as its variables allow. It
 * writes the code under the test twice, and simplifies each copy with what is then known. */
#include "core/analysis/full-tiles.h"

#include "core/analysis/box-loops.h"
#include "core/analysis/interval.h"
#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"

enum { MOST_HOISTED_IN_A_ROW = 5 }; /* each doubles the code; deeper tests stay at their tiles */

typedef enum { KEEP, FILL, SHORTEN_UNROLLED, SHORTEN_ALL } Change;

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  Change change;
  TwStmts loops; /* around the statement, within the tile */
  TwExprs conditions;
  bool has_short_unroll;
} Tile;

static bool is_marked(const TwStmt *stmt) {
  return stmt->kind == TW_STMT_FOR && tw_loop_marks[stmt->loop.mark].is_expanded;
}

static bool is_tile(const TwStmt *stmt) {
  return is_marked(stmt) || (stmt->kind == TW_STMT_CALL && stmt->call.when);
}

/* The condition for all iterations of the tile's loops at once; NULL if there is none. */
static const TwExpr *cover_tile(const Tile *tile, const TwExpr *condition) {
  TwLinear slack;
  if (!tw_is_about_indices(condition))
    return NULL;
  bool is_inequality = tw_linear_slack(tile->arena, condition, &slack);
  const TwExpr *worst = is_inequality ? tw_linear_to_expr(tile->arena, slack) : condition;
  for (int i = tile->loops.count - 1; i >= 0 && worst; i--) {
    const TwFor *loop = &tile->loops.at[i]->loop;
    if (!tw_expr_uses_var(worst, loop->var))
      continue;
    if (!is_inequality || !is_marked(tile->loops.at[i]))
      return NULL;
    TwInterval range = {loop->begin, tw_offset(tile->arena, loop->begin, loop->bound - 1)};
    worst = tw_bound_over(tile->facts, worst, loop->var, range, false);
  }
  if (!worst || !is_inequality)
    return worst;
  return tw_linear_to_condition(tile->arena, tw_linear_from_expr(tile->arena, worst));
}

static bool implies(TwArena *arena, TwExprs given, const TwExpr *condition) {
  TwLinear wanted;
  TwLinear known;
  bool is_inequality = tw_linear_slack(arena, condition, &wanted);
  for (int i = 0; i < given.count; i++) {
    if (tw_expr_equal(given.at[i], condition))
      return true;
    if (is_inequality && tw_linear_slack(arena, given.at[i], &known)) {
      TwLinear gap = tw_linear_add(arena, wanted, known, -1);
      if (gap.terms.count == 0 && gap.constant >= 0)
        return true;
    }
  }
  return false;
}

static bool implies_all(TwArena *arena, TwExprs given, TwExprs conditions) {
  for (int i = 0; i < conditions.count; i++)
    if (!implies(arena, given, conditions.at[i]))
      return false;
  return true;
}

/* Adds all of the conditions to the tile's, or none if one cannot be tested outside the tile. */
static bool require(Tile *tile, TwExprs conditions) {
  TwExprs all = tile->conditions;
  for (int i = 0; i < conditions.count; i++) {
    const TwExpr *covering = cover_tile(tile, conditions.at[i]);
    if (!covering)
      return false;
    if (!implies(tile->arena, all, covering))
      tw_append(tile->arena, &all, covering);
  }
  tile->conditions = all;
  return true;
}

/* Where a full run of the loop starts: of max(0, i - 8 * o) up to min(8, …), at 0. */
static const TwExpr *find_full_begin(TwArena *arena, TwFor *loop) {
  TwExprs begins = tw_operands(arena, loop->begin, TW_OP_MAX);
  TwExprs ends = tw_operands(arena, loop->end, TW_OP_MIN);
  const TwExpr *first = loop->begin;
  for (int i = 0; i < begins.count * ends.count; i++) {
    int64_t extent = 0;
    if (tw_linear_difference(arena, ends.at[i % ends.count], begins.at[i / ends.count], &extent) &&
        extent <= loop->bound) {
      loop->bound = extent;
      first = begins.at[i / ends.count];
    }
  }
  return first;
}

/* The conditions for a loop to run from `first` to its bound; none if its extent is constant. */
static TwExprs list_full_conditions(TwArena *arena, const TwFor *loop, const TwExpr *first) {
  TwExprs begins = tw_operands(arena, first == loop->begin ? NULL : loop->begin, TW_OP_MAX);
  TwExprs ends = tw_operands(arena, loop->end, TW_OP_MIN);
  TwExprs conditions = {0};
  for (int i = 0; i < begins.count; i++)
    if (begins.at[i] != first)
      tw_append(arena, &conditions, tw_binary(arena, TW_OP_LE, begins.at[i], first));
  const TwExpr *full_end = tw_offset(arena, first, loop->bound);
  int64_t extent = 0;
  for (int i = 0; i < ends.count; i++)
    if (!tw_linear_difference(arena, ends.at[i], first, &extent))
      tw_append(arena, &conditions, tw_binary(arena, TW_OP_LE, full_end, ends.at[i]));
  return conditions;
}

static const TwStmt *shape(const TwStmt *stmt, void *data);

static const TwStmt *shape_inside(Tile *tile, const TwStmt *stmt) {
  return tw_stmt_rewrite(stmt, &(TwRewriter){tile->arena, .before_stmt = shape, .data = tile});
}

static const TwStmt *shape_loop(Tile *tile, const TwStmt *stmt) {
  TwFor loop = stmt->loop;
  const TwExpr *first = is_marked(stmt) ? find_full_begin(tile->arena, &loop) : loop.begin;
  TwExprs wanted = is_marked(stmt) ? list_full_conditions(tile->arena, &loop, first) : (TwExprs){0};
  bool is_short = wanted.count > 0 && require(tile, wanted);
  bool is_unrolled = loop.mark == TW_LOOP_UNROLLED;
  tile->has_short_unroll |= is_short && is_unrolled;
  TwFor range = loop;
  if (wanted.count > 0 && !is_short)
    range.mark = TW_LOOP_SERIAL;
  else
    range.begin = first;
  TwStmts outer = tile->loops;
  tw_append(tile->arena, &tile->loops, tw_for(tile->arena, stmt->origin, range, NULL));
  int conditions_before = tile->conditions.count;
  const TwStmt *body = shape_inside(tile, stmt->body);
  tile->loops = outer;
  /* A guard inside can only go on being tested in a serial loop, unless this one is unrolled. */
  bool is_guarded = tile->conditions.count > conditions_before && loop.mark == TW_LOOP_VECTOR;
  if (is_short && tile->change == FILL) {
    /* Counted from 0, since the simplifier could hide that two long ends differ by a constant. */
    if (!tw_expr_equals_int(first, 0))
      body = tw_stmt_replace(tile->arena, body, loop.var,
                             tw_add(tile->arena, first, tw_var(tile->arena, loop.var)));
    loop.begin = tw_int(tile->arena, 0);
    loop.end = tw_int(tile->arena, loop.bound);
  }
  if ((tile->change == SHORTEN_ALL && (is_short || is_guarded)) ||
      (tile->change == SHORTEN_UNROLLED && is_short && is_unrolled)) {
    loop.is_short_vector = loop.mark == TW_LOOP_VECTOR;
    loop.mark = TW_LOOP_SERIAL;
  }
  return tw_for(tile->arena, stmt->origin, loop, body);
}

static bool varies_in_tile(const Tile *tile, const TwExpr *expr) {
  for (int i = 0; i < tile->loops.count; i++)
    if (is_marked(tile->loops.at[i]) && tw_expr_uses_var(expr, tile->loops.at[i]->loop.var))
      return true;
  return false;
}

/* Collects the tile's conditions, and makes its change to each part that has one. */
static const TwStmt *shape(const TwStmt *stmt, void *data) {
  Tile *tile = data;
  TwArena *arena = tile->arena;
  if (stmt->kind == TW_STMT_FOR)
    return shape_loop(tile, stmt);
  if (stmt->kind == TW_STMT_IF && !stmt->branch.otherwise &&
      varies_in_tile(tile, stmt->branch.test) &&
      require(tile, tw_operands(arena, stmt->branch.test, TW_OP_AND)))
    return tile->change == FILL ? shape_inside(tile, stmt->body) : NULL;
  if (stmt->kind != TW_STMT_CALL)
    return NULL;
  if (!stmt->call.when || !require(tile, tw_operands(arena, stmt->call.when, TW_OP_AND)))
    return stmt;
  if (tile->change == SHORTEN_ALL)
    return stmt->body ? stmt->body : tw_block(arena, (TwStmts){0});
  TwCall call = stmt->call;
  call.when = tile->change == FILL ? NULL : call.when;
  return tw_call(arena, stmt->origin, call, stmt->body);
}

static Tile measure_tile(TwFacts *facts, const TwStmt *stmt) {
  Tile tile = {.facts = facts, .arena = tw_facts_get_arena(facts), .change = KEEP};
  shape(stmt, &tile);
  return tile;
}

static const TwStmt *change_tile(TwFacts *facts, const TwStmt *stmt, Change change) {
  return shape(stmt, &(Tile){.facts = facts, .arena = tw_facts_get_arena(facts), .change = change});
}

/* One test, and the tiles that it decides. */
typedef struct {
  TwFacts *facts;
  TwExprs conditions;
  TwOrigin origin;
  bool is_full;
  bool found;
} Test;

static bool find_ready_test(const TwStmt *stmt, void *data) {
  Test *test = data;
  if (stmt->kind == TW_STMT_ALLOC && !tw_fits_registers(stmt->alloc.buffer))
    return false;
  if (test->found || !is_tile(stmt))
    return !test->found && stmt->kind != TW_STMT_CALL;
  test->conditions = measure_tile(test->facts, stmt).conditions;
  test->origin = (TwOrigin){stmt->origin.stage, NULL, stmt->origin.step, stmt->origin.role};
  test->found = test->conditions.count > 0;
  for (int i = 0; i < test->conditions.count; i++)
    test->found = test->found && tw_is_in_scope(test->facts, test->conditions.at[i]);
  return false;
}

static const TwStmt *apply_outcome(const TwStmt *stmt, void *data) {
  Test *test = data;
  if (!is_tile(stmt))
    return stmt->kind == TW_STMT_CALL ? stmt : NULL;
  Tile tile = measure_tile(test->facts, stmt);
  if (!tile.conditions.count || !implies_all(tile.arena, test->conditions, tile.conditions))
    return stmt;
  test->found = true;
  if (test->is_full)
    return change_tile(test->facts, stmt, FILL);
  if (!implies_all(tile.arena, tile.conditions, test->conditions))
    return stmt;
  /* A tile that lacks rows can still have whole vectors, so those get a test of their own. */
  if (tile.has_short_unroll)
    return change_tile(test->facts, stmt, SHORTEN_UNROLLED);
  stmt = change_tile(test->facts, stmt, SHORTEN_ALL);
  if (stmt->kind != TW_STMT_FOR || measure_tile(test->facts, stmt).conditions.count == 0)
    return stmt;
  return tw_loop_make_serial(tile.arena, stmt);
}

static const TwStmt *decide_tiles(Test *test, const TwStmt *stmt, bool is_full) {
  test->is_full = is_full;
  test->found = false;
  TwRewriter rewriter = {tw_facts_get_arena(test->facts), .before_stmt = apply_outcome,
                         .data = test};
  return tw_stmt_rewrite(stmt, &rewriter);
}

static const TwStmt *separate(TwFacts *facts, const TwStmt *stmt, int hoisted);

static const TwStmt *write_version(Test *test, const TwStmt *stmt, const TwExpr *given,
                                   bool is_full, int hoisted) {
  TwFacts *facts = test->facts;
  int depth = tw_facts_depth(facts);
  stmt = decide_tiles(test, stmt, is_full);
  tw_facts_assume(facts, given);
  stmt = separate(facts, tw_simplify_stmt(facts, stmt), hoisted);
  tw_facts_drop_to(facts, depth);
  return stmt;
}

static const TwStmt *write_both_versions(Test *test, const TwStmt *stmt, int hoisted) {
  TwArena *arena = tw_facts_get_arena(test->facts);
  const TwExpr *full = tw_simplify(test->facts, tw_and_all(arena, test->conditions));
  if (full->op == TW_OP_CONST)
    return write_version(test, stmt, NULL, full->value.i, hoisted);
  const TwStmt *yes = write_version(test, stmt, full, true, hoisted + 1);
  const TwStmt *no = write_version(test, stmt, tw_negate(arena, full), false, hoisted + 1);
  return tw_if(arena, test->origin, full, yes, no);
}

static bool find_test(TwFacts *facts, const TwStmt *stmt, int hoisted, Test *test) {
  *test = (Test){.facts = facts};
  if (hoisted < MOST_HOISTED_IN_A_ROW || is_tile(stmt))
    tw_stmt_visit(stmt, &(TwVisitor){.enter_stmt = find_ready_test, .data = test});
  return test->found;
}

/* Neighbours that one test decides share it. */
static const TwStmt *separate_block(TwFacts *facts, TwStmts items, int hoisted) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwStmts result = {0};
  for (int first = 0, end = 1; first < items.count; first = end++) {
    Test test;
    if (!find_test(facts, items.at[first], hoisted, &test)) {
      tw_append(arena, &result, separate(facts, items.at[first], hoisted));
      continue;
    }
    while (end < items.count && decide_tiles(&test, items.at[end], true) && test.found)
      end++;
    const TwStmt *decided =
        tw_block(arena, (TwStmts){.at = items.at + first, .count = end - first});
    tw_append(arena, &result, write_both_versions(&test, decided, hoisted));
  }
  return tw_block(arena, result);
}

static const TwStmt *separate_child(TwFacts *facts, const TwStmt *stmt, void *hoisted) {
  return separate(facts, stmt, *(int *)hoisted);
}

/* A search that found nothing has looked through blocks and small buffers, which add no facts. To
 * search again at each of them would take time quadratic in the number of stages. */
static const TwStmt *skip_searched(TwFacts *facts, const TwStmt *stmt, void *hoisted) {
  bool was_searched = stmt->kind == TW_STMT_BLOCK ||
                      (stmt->kind == TW_STMT_ALLOC && tw_fits_registers(stmt->alloc.buffer));
  return was_searched ? tw_rewrite_children(facts, stmt, skip_searched, hoisted)
                      : separate_child(facts, stmt, hoisted);
}

static const TwStmt *separate(TwFacts *facts, const TwStmt *stmt, int hoisted) {
  if (stmt && stmt->kind == TW_STMT_BLOCK)
    return separate_block(facts, stmt->block, hoisted);
  if (!stmt || (!stmt->body && !is_tile(stmt)))
    return stmt;
  Test test;
  if (find_test(facts, stmt, hoisted, &test))
    return write_both_versions(&test, stmt, hoisted);
  if (hoisted < MOST_HOISTED_IN_A_ROW && stmt->kind == TW_STMT_ALLOC &&
      tw_fits_registers(stmt->alloc.buffer))
    return skip_searched(facts, stmt, &hoisted);
  return tw_rewrite_children(facts, stmt, separate_child, &hoisted);
}

/* A peel's condition holds for the first iterations of its loop, and for none after them. */
static const TwStmt *peel_loop(const TwStmt *stmt, void *data) {
  TwArena *arena = data;
  if (stmt->kind != TW_STMT_FOR || stmt->loop.peels.count == 0)
    return tw_expand_box_loop(arena, stmt);
  TwFor full = stmt->loop;
  const TwExpr *condition = full.peels.at[--full.peels.count];
  TwFor rest = full;
  const TwExpr *cut = is_marked(stmt) ? NULL : tw_find_first_failure(arena, condition, full.var);
  if (!cut)
    return peel_loop(tw_for(arena, stmt->origin, full, stmt->body), arena);
  full.end = tw_min(arena, cut, full.end);
  rest.begin = tw_max(arena, cut, rest.begin);
  rest.mark = TW_LOOP_SERIAL;
  return tw_sequence(arena, peel_loop(tw_for(arena, stmt->origin, full, stmt->body), arena),
                     peel_loop(tw_for(arena, stmt->origin, rest, stmt->body), arena));
}

const TwStmt *tw_separate_full_tiles(TwFacts *facts, const TwStmt *stmt) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwStmt *peeled =
      tw_stmt_rewrite(stmt, &(TwRewriter){arena, .after_stmt = peel_loop, .data = arena});
  return separate(facts, peeled == stmt ? stmt : tw_simplify_stmt(facts, peeled), 0);
}
