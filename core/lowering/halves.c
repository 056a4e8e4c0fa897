/* An iteration is a sequence of nests, under some allocations, tests and lets. It is read from its
 * end. A nest runs ahead if it writes a buffer that is to be filled, or something that a later nest
 * which runs ahead reads. So with Tc to be filled,
 *
 *   if g { alloc T { T = …;  alloc Tc { Tc = T;  U = Tc } } }
 *
 * becomes `if g { alloc T { T = …;  Tc = T } }` and `if g { U = Tc }`, with Tc handed over. */
#include "core/lowering/halves.h"

#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/ir/walk.h"

typedef struct {
  const TwTensor *tensor;
  TwExprs indices; /* none if it may be any element */
  bool is_write;
  TwStmts around;
} Access;

typedef struct {
  TwArena *arena;
  TwStmts around;
  TW_LIST(Access) accesses;
} AccessListing;

static void add_access(AccessListing *survey, const TwTensor *tensor, TwExprs indices,
                       bool is_write, int depth) {
  TwStmts around = {.at = survey->around.at, .count = depth};
  tw_append(survey->arena, &survey->accesses,
            (Access){tensor, indices, is_write, tw_list_copy(survey->arena, around)});
}

static bool enter_stmt(const TwStmt *stmt, void *data) {
  AccessListing *survey = data;
  int depth = survey->around.count;
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH)
    add_access(survey, stmt->store.buffer, stmt->store.indices, stmt->kind == TW_STMT_STORE, depth);
  /* The loops that a call stands for tell more, where it has them. */
  for (int i = 0; stmt->kind == TW_STMT_CALL && !stmt->body && i < stmt->call.operands.count; i++)
    add_access(survey, stmt->call.operands.at[i].buffer, (TwExprs){0},
               i == stmt->call.operands.count - 1, depth);
  tw_append(survey->arena, &survey->around, stmt);
  return true;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  ((AccessListing *)data)->around.count--;
}

/* What a statement says of its body does not hold for its own loads. */
static void leave_expr(const TwExpr *expr, void *data) {
  AccessListing *survey = data;
  if (expr->op == TW_OP_LOAD)
    add_access(survey, expr->tensor, expr->args, false, survey->around.count - 1);
}

static AccessListing survey_accesses(TwArena *arena, const TwStmt *stmt) {
  AccessListing survey = {.arena = arena};
  tw_stmt_visit(stmt, &(TwVisitor){enter_stmt, leave_stmt, NULL, leave_expr, &survey});
  return survey;
}

static void add_tensors(TwArena *arena, const TwStmt *stmt, bool writes, TwTensors *tensors) {
  AccessListing survey = survey_accesses(arena, stmt);
  for (int i = 0; i < survey.accesses.count; i++)
    if (survey.accesses.at[i].is_write == writes)
      tw_tensors_add(arena, tensors, survey.accesses.at[i].tensor);
}

TwTensors tw_list_written(TwArena *arena, const TwStmt *stmt) {
  TwTensors written = {0};
  add_tensors(arena, stmt, true, &written);
  return written;
}

static bool touches(TwArena *arena, const TwStmt *stmt, const TwTensor *tensor) {
  AccessListing survey = survey_accesses(arena, stmt);
  for (int i = 0; i < survey.accesses.count; i++)
    if (survey.accesses.at[i].tensor == tensor)
      return true;
  return false;
}

typedef struct {
  TwArena *arena;
  TwTensors filled;
  TwTensors needed; /* those, and what the nests that run ahead have read so far */
  TwStmts handed;
} Divider;

static TwIterationHalves divide(Divider *divider, const TwStmt *stmt);

static TwIterationHalves divide_block(Divider *divider, const TwStmt *block) {
  TwIterationHalves all = {0};
  for (int i = block->block.count - 1; i >= 0; i--) {
    TwIterationHalves item = divide(divider, block->block.at[i]);
    all.ahead = item.ahead ? tw_sequence(divider->arena, item.ahead, all.ahead) : all.ahead;
    all.rest = item.rest ? tw_sequence(divider->arena, item.rest, all.rest) : all.rest;
  }
  return all;
}

static TwIterationHalves divide_alloc(Divider *divider, const TwStmt *alloc) {
  TwArena *arena = divider->arena;
  const TwTensor *buffer = alloc->alloc.buffer;
  TwIterationHalves halves = divide(divider, alloc->body);
  bool is_ahead = touches(arena, halves.ahead, buffer);
  if (is_ahead &&
      (tw_tensors_contain(divider->filled, buffer) || touches(arena, halves.rest, buffer)))
    tw_append(arena, &divider->handed, alloc);
  else if (is_ahead)
    halves.ahead = tw_stmt_with_body(arena, alloc, halves.ahead);
  else if (halves.rest)
    halves.rest = tw_stmt_with_body(arena, alloc, halves.rest);
  return halves;
}

/* Both halves get the test or the let. */
static TwIterationHalves divide_under(Divider *divider, const TwStmt *stmt) {
  TwArena *arena = divider->arena;
  TwIterationHalves halves = divide(divider, stmt->body);
  if (halves.rest)
    halves.rest = tw_stmt_with_body(arena, stmt, halves.rest);
  if (halves.ahead) {
    halves.ahead = tw_stmt_with_body(arena, stmt, halves.ahead);
    add_tensors(arena, halves.ahead, false, &divider->needed);
  }
  return halves;
}

static TwIterationHalves divide(Divider *divider, const TwStmt *stmt) {
  if (stmt->kind == TW_STMT_BLOCK)
    return divide_block(divider, stmt);
  if (stmt->kind == TW_STMT_ALLOC)
    return divide_alloc(divider, stmt);
  if (stmt->kind == TW_STMT_LET || (stmt->kind == TW_STMT_IF && !stmt->branch.otherwise))
    return divide_under(divider, stmt);
  TwTensors written = tw_list_written(divider->arena, stmt);
  for (int i = 0; i < written.count; i++) {
    if (tw_tensors_contain(divider->needed, written.at[i])) {
      add_tensors(divider->arena, stmt, false, &divider->needed);
      return (TwIterationHalves){.ahead = stmt};
    }
  }
  return (TwIterationHalves){.rest = stmt};
}

TwIterationHalves tw_divide_iteration(TwArena *arena, const TwStmt *body, TwTensors filled) {
  Divider divider = {arena, filled, .needed = filled};
  TwIterationHalves halves = divide(&divider, body);
  halves.handed = divider.handed;
  return halves;
}

static bool allocates(const Access *access) {
  for (int i = 0; i < access->around.count; i++)
    if (tw_stmt_get_declared(access->around.at[i]) == access->tensor)
      return true;
  return false;
}

/* Returns the indices of the access, in variables of its own. */
static TwExprs enter_access(TwFacts *facts, const Access *access) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwVars vars = {0};
  TwExprs own = {0};
  for (int i = 0; i < access->around.count; i++) {
    const TwStmt *stmt = access->around.at[i];
    if (stmt->kind == TW_STMT_IF && !stmt->branch.otherwise)
      tw_facts_assume(facts, tw_expr_substitute(arena, stmt->branch.test, vars, own));
    if (stmt->kind != TW_STMT_FOR && stmt->kind != TW_STMT_LET)
      continue;
    const TwVar *bound = tw_stmt_get_declared(stmt), *var = tw_clone(arena, TwVar, bound);
    if (stmt->kind == TW_STMT_FOR)
      tw_facts_enter_loop(facts, var, tw_expr_substitute(arena, stmt->loop.begin, vars, own),
                          tw_expr_substitute(arena, stmt->loop.end, vars, own));
    tw_append(arena, &vars, bound);
    tw_append(arena, &own, tw_var(arena, var));
  }
  TwExprs indices = {0};
  for (int i = 0; i < access->indices.count; i++)
    tw_append(arena, &indices, tw_expr_substitute(arena, access->indices.at[i], vars, own));
  return indices;
}

static bool may_meet(TwFacts *facts, const Access *a, const Access *b) {
  TwArena *arena = tw_facts_get_arena(facts);
  int depth = tw_facts_depth(facts);
  TwExprs first = enter_access(facts, a), second = enter_access(facts, b);
  const TwExpr *same = NULL;
  for (int i = 0; i < MIN(first.count, second.count); i++) {
    const TwExpr *equal = tw_binary(arena, TW_OP_EQ, first.at[i], second.at[i]);
    if (tw_is_about_indices(equal) && tw_is_in_scope(facts, equal))
      same = tw_and(arena, same, equal);
  }
  bool are_apart = same && tw_facts_prove(facts, tw_negate(arena, same));
  tw_facts_drop_to(facts, depth);
  return !are_apart;
}

const TwTensor *tw_find_interference(TwFacts *facts, const TwStmt *a, const TwStmt *b,
                                     TwTensors exempt) {
  TwArena *arena = tw_facts_get_arena(facts);
  AccessListing first = survey_accesses(arena, a), second = survey_accesses(arena, b);
  for (int i = 0; i < first.accesses.count; i++) {
    const Access *one = &first.accesses.at[i];
    if (tw_tensors_contain(exempt, one->tensor) || allocates(one))
      continue;
    for (int j = 0; j < second.accesses.count; j++) {
      const Access *other = &second.accesses.at[j];
      if (one->tensor == other->tensor && (one->is_write || other->is_write) &&
          may_meet(facts, one, other))
        return one->tensor;
    }
  }
  return NULL;
}
