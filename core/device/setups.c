/* The states are taken one by one. A statement in which all calls need the same values, which can
 * be provided before it (needs.c), counts as one such call. The function is then followed in its
 * order, with the values that the state is known to have, and a call that needs others gets a
 * setup:
 *
 *                                   setup stride(K)
 *   for i:                          for i:
 *     for j: load(stride K)           for j: load            known here, in each iteration
 *     load(stride N)                  setup stride(N); load
 *     load(stride K)                  setup stride(K); load
 *
 * What is known at the head of a loop is first taken to be what was known before it. If the body
 * does not end with that, it is followed again with nothing known.
 *
 * Values that only may differ, as K and N do, are compared when the kernel runs. That is left to
 * the emitter (codegen/emit/states.c), since it cannot change what a call finds. */
#include "core/device/setups.h"

#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/device/needs.h"
#include "core/ir/attributes.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  TwFacts *facts;
  const char *state;
  const TwStateNeed *known; /* the values that the state has at this point, or NULL */
} Placer;

/* What the calls in a statement need of the state. */
typedef struct {
  bool has_calls;
  const TwStateNeed *need; /* NULL unless one setup before the statement serves them all */
} Summary;

static Summary combine(const Placer *placer, Summary a, Summary b) {
  if (!a.has_calls || !b.has_calls)
    return a.has_calls ? a : b;
  return (Summary){true, tw_needs_agree(placer->facts, a.need, b.need) ? a.need : NULL};
}

/* Adds the facts in the body of `stmt`, or in its `else`, and returns the depth from before. */
static int enter(const Placer *placer, const TwStmt *stmt, bool is_else) {
  int depth = tw_facts_depth(placer->facts);
  if (is_else)
    tw_facts_assume(placer->facts, tw_negate(placer->arena, stmt->branch.test));
  else
    tw_facts_enter(placer->facts, stmt);
  return depth;
}

static Summary summarize(const Placer *placer, const TwStmt *stmt);

static Summary summarize_inside(const Placer *placer, const TwStmt *stmt, bool is_else) {
  int depth = enter(placer, stmt, is_else);
  Summary summary = summarize(placer, is_else ? stmt->branch.otherwise : stmt->body);
  tw_facts_drop_to(placer->facts, depth);
  if (summary.need && !tw_need_can_leave(placer->facts, summary.need, stmt))
    summary.need = NULL;
  return summary;
}

static Summary summarize(const Placer *placer, const TwStmt *stmt) {
  Summary summary = {0};
  if (!stmt)
    return summary;
  if (stmt->kind == TW_STMT_CALL) {
    const TwStateNeed *need = tw_find_need(placer->facts, stmt, placer->state);
    return (Summary){need != NULL, need};
  }
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    summary = combine(placer, summary, summarize(placer, stmt->block.at[i]));
  if (stmt->body)
    summary = summarize_inside(placer, stmt, false);
  if (stmt->kind == TW_STMT_IF && stmt->branch.otherwise)
    summary = combine(placer, summary, summarize_inside(placer, stmt, true));
  return summary;
}

static void forget_overwritten(Placer *placer, const TwStmt *stmt) {
  if (placer->known && tw_need_is_overwritten(placer->known, stmt))
    placer->known = NULL;
}

/* After a choice between two ways, on the other of which the state has come to `other`. */
static void join(Placer *placer, const TwStateNeed *other) {
  if (!tw_needs_agree(placer->facts, placer->known, other))
    placer->known = NULL;
}

static const TwStmt *place(Placer *placer, const TwStmt *stmt);

static const TwStmt *place_inside(Placer *placer, const TwStmt *stmt, bool is_else) {
  int depth = enter(placer, stmt, is_else);
  const TwStmt *inside = place(placer, is_else ? stmt->branch.otherwise : stmt->body);
  tw_facts_drop_to(placer->facts, depth);
  if (placer->known && tw_need_is_local(placer->known, stmt))
    placer->known = NULL;
  return inside;
}

static const TwStmt *place_in_loop(Placer *placer, const TwStmt *loop) {
  const TwStateNeed *before = placer->known;
  const TwStmt *body = place_inside(placer, loop, false);
  if (before && !tw_needs_agree(placer->facts, before, placer->known)) {
    placer->known = NULL;
    body = place_inside(placer, loop, false);
  }
  if (!tw_surely_runs(placer->facts, loop))
    join(placer, before);
  loop = tw_stmt_with_body(placer->arena, loop, body);
  /* Its calls run one by one in any case, and now their order matters. */
  return loop->loop.mark == TW_LOOP_VECTOR ? tw_loop_make_serial(placer->arena, loop) : loop;
}

static const TwStmt *place_in_branch(Placer *placer, const TwStmt *branch) {
  const TwStateNeed *before = placer->known;
  const TwStmt *yes = place_inside(placer, branch, false);
  const TwStateNeed *after_yes = placer->known;
  placer->known = before;
  const TwStmt *no = place_inside(placer, branch, true);
  join(placer, after_yes);
  return tw_if(placer->arena, branch->origin, branch->branch.test, yes, no);
}

static const TwStmt *place(Placer *placer, const TwStmt *stmt) {
  TwArena *arena = placer->arena;
  if (stmt && stmt->kind == TW_STMT_BLOCK) {
    TwStmts items = {0};
    for (int i = 0; i < stmt->block.count; i++)
      tw_append(arena, &items, place(placer, stmt->block.at[i]));
    return tw_block(arena, items);
  }
  Summary summary = summarize(placer, stmt);
  if (summary.need && !tw_needs_agree(placer->facts, placer->known, summary.need)) {
    placer->known = summary.need;
    stmt = tw_sequence(arena, summary.need->setup, stmt);
  }
  if (summary.need || !summary.has_calls) {
    forget_overwritten(placer, stmt);
    return stmt;
  }
  if (stmt->kind == TW_STMT_FOR)
    return place_in_loop(placer, stmt);
  if (stmt->kind == TW_STMT_IF)
    return place_in_branch(placer, stmt);
  return tw_stmt_with_body(arena, stmt, place_inside(placer, stmt, false));
}

static TwStrings list_states(TwArena *arena, const TwStmt *stmt) {
  TwStrings states = {0};
  TwStmts calls = tw_stmt_list(arena, stmt, TW_STMT_CALL);
  for (int i = 0; i < calls.count; i++) {
    const TwCall *call = &calls.at[i]->call;
    for (int j = 0; call->impl && j < call->impl->setups.count; j++) {
      const TwStateSetup *setup = &call->impl->setups.at[j];
      if (tw_call_needs_setup(call, setup) && !tw_strings_contain(states, setup->state))
        tw_append(arena, &states, setup->state);
    }
  }
  return states;
}

const TwFunc *tw_place_setups(TwArena *arena, const TwFunc *func) {
  TwStrings states = list_states(arena, func->body);
  if (states.count == 0)
    return func;
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, func);
  const TwStmt *body = func->body;
  for (int i = 0; i < states.count; i++)
    body = place(&(Placer){arena, facts, .state = states.at[i]}, body);
  return tw_func_with_body(arena, func, body);
}
