#include "core/lowering/flat-nest.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/ranges.h"

bool tw_flat_nest_read(TwArena *arena, const TwStmt *stmt, TwFlatNest *nest) {
  *nest = (TwFlatNest){0};
  for (; stmt && stmt->kind != TW_STMT_STORE; stmt = stmt->body) {
    if (stmt->kind == TW_STMT_FOR) {
      tw_append(arena, &nest->loops, stmt);
    } else if (stmt->kind == TW_STMT_IF && !stmt->branch.otherwise) {
      TwExprs tests = tw_operands(arena, stmt->branch.test, TW_OP_AND);
      for (int i = 0; i < tests.count; i++)
        tw_append(arena, &nest->tests, tests.at[i]);
    } else {
      return false;
    }
  }
  nest->store = stmt;
  return stmt != NULL;
}

int tw_flat_nest_enter(TwFacts *facts, TwFlatNest nest) {
  int depth = tw_facts_depth(facts);
  for (int i = 0; i < nest.loops.count; i++)
    tw_facts_enter(facts, nest.loops.at[i]);
  for (int i = 0; i < nest.tests.count; i++)
    tw_facts_assume(facts, nest.tests.at[i]);
  return depth;
}

int tw_flat_nest_find_innermost(TwFlatNest nest, const TwExpr *expr) {
  int level = nest.loops.count - 1;
  while (level >= 0 && !tw_expr_uses_var(expr, nest.loops.at[level]->loop.var))
    level--;
  return level;
}

TwFlatNest tw_flat_nest_with_loop(TwArena *arena, TwFlatNest nest, int level, TwFor loop) {
  nest.loops = tw_list_copy(arena, nest.loops);
  nest.loops.at[level] = tw_for(arena, nest.loops.at[level]->origin, loop, NULL);
  return nest;
}

TwFlatNest tw_flat_nest_narrow(TwArena *arena, TwFlatNest nest, const TwExpr *test) {
  int level = tw_flat_nest_find_innermost(nest, test);
  if (level >= 0) {
    TwFor loop = nest.loops.at[level]->loop;
    const TwExpr *end = tw_find_first_failure(arena, test, loop.var);
    const TwExpr *begin = tw_find_first_failure(arena, tw_negate(arena, test), loop.var);
    loop.end = end ? tw_min(arena, loop.end, end) : loop.end;
    loop.begin = begin ? tw_max(arena, loop.begin, begin) : loop.begin;
    if (begin || end)
      return tw_flat_nest_with_loop(arena, nest, level, loop);
  }
  tw_append(arena, &nest.tests, test);
  return nest;
}

TwFlatNest tw_flat_nest_shift(TwArena *arena, TwFlatNest nest, int level) {
  TwFor loop = nest.loops.at[level]->loop;
  if (tw_expr_equals_int(loop.begin, 0))
    return nest;
  const TwExpr *value = tw_add(arena, loop.begin, tw_var(arena, loop.var));
  loop.end = tw_sub(arena, loop.end, loop.begin);
  loop.begin = tw_int(arena, 0);
  loop.peels = (TwExprs){0};
  nest = tw_flat_nest_with_loop(arena, nest, level, loop);
  for (int i = level + 1; i < nest.loops.count; i++)
    nest.loops.at[i] = tw_stmt_replace(arena, nest.loops.at[i], loop.var, value);
  nest.tests = tw_list_copy(arena, nest.tests);
  for (int i = 0; i < nest.tests.count; i++)
    nest.tests.at[i] = tw_expr_replace(arena, nest.tests.at[i], loop.var, value);
  nest.store = tw_stmt_replace(arena, nest.store, loop.var, value);
  return nest;
}

typedef struct {
  TwFacts *facts;
  TwNestCore core;
  void *data;
  bool is_tile;
} NestWriter;

static const TwStmt *write_level(const NestWriter *writer, TwFlatNest nest, int level);

static const TwStmt *write_loop(const NestWriter *writer, TwFlatNest nest, int level) {
  TwFacts *facts = writer->facts;
  TwArena *arena = tw_facts_get_arena(facts);
  TwFor loop = nest.loops.at[level]->loop;
  loop.begin = tw_simplify(facts, loop.begin);
  if (writer->is_tile) {
    nest = tw_flat_nest_shift(arena, tw_flat_nest_with_loop(arena, nest, level, loop), level);
    loop = nest.loops.at[level]->loop;
  }
  loop.end = tw_simplify_end(facts, loop.begin, loop.end);
  if (tw_facts_prove_le(facts, loop.end, loop.begin))
    return tw_block(arena, (TwStmts){0});
  TwFor measured = loop;
  if (writer->is_tile && tw_find_loop_bound(facts, &measured, true))
    loop.bound = loop.bound > 0 ? MIN(loop.bound, measured.bound) : measured.bound;
  tw_facts_enter_loop(facts, loop.var, loop.begin, loop.end);
  const TwStmt *body = write_level(writer, nest, level + 1);
  return tw_stmt_is_empty(body) ? body : tw_for(arena, nest.loops.at[level]->origin, loop, body);
}

static const TwStmt *write_level(const NestWriter *writer, TwFlatNest nest, int level) {
  TwFacts *facts = writer->facts;
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs due = {0};
  for (int i = 0; i < nest.tests.count; i++)
    if (tw_flat_nest_find_innermost(nest, nest.tests.at[i]) == level - 1)
      tw_append(arena, &due, nest.tests.at[i]);
  const TwExpr *guard = tw_join_conditions(facts, due);
  if (guard && tw_expr_equals_int(guard, 0))
    return tw_block(arena, (TwStmts){0});
  int depth = tw_facts_depth(facts);
  tw_facts_assume(facts, guard);
  const TwStmt *body = level < nest.loops.count ? write_loop(writer, nest, level)
                       : writer->core           ? writer->core(facts, nest, writer->data)
                                                : nest.store;
  tw_facts_drop_to(facts, depth);
  return tw_stmt_is_empty(body) ? body : tw_if(arena, nest.store->origin, guard, body, NULL);
}

const TwStmt *tw_flat_nest_build(TwFacts *facts, TwFlatNest nest, TwNestCore core, void *data) {
  return write_level(&(NestWriter){facts, core, data, .is_tile = false}, nest, 0);
}

const TwStmt *tw_flat_nest_build_tile(TwFacts *facts, TwFlatNest nest) {
  return write_level(&(NestWriter){facts, .is_tile = true}, nest, 0);
}
