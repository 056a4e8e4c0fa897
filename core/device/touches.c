/* A walk finds the statements that name a device buffer. For each of those, the facts are asked
 * whether the loops and tests around it rule it out. A call is given to the selection of impls by
 * itself, which shows what of it would run as loops. */
#include "core/device/touches.h"

#include "core/analysis/facts.h"
#include "core/analysis/linear.h"
#include "core/device/touch-words.h"
#include "core/intrinsics/select.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"

/* A statement around the present one, and which of its bodies holds that. */
typedef struct Nesting Nesting;
struct Nesting {
  const Nesting *outer;
  const TwStmt *stmt;
  bool is_otherwise;
};

typedef struct {
  TwArena *arena;
  const TwFunc *func;
  const TwTarget *target;
  TwFacts *facts; /* made when they are first needed */
  TwDeviceTouches touches;
  GHashTable *idle; /* the statements that never run */
} TouchSearch;

/* The touches of one statement, before it is known whether it runs. */
typedef struct {
  TwArena *arena;
  TwDeviceTouch like;
  TwDeviceTouches found;
} Suspicion;

static bool find_device_buffer(const TwStmt *stmt, void *found) {
  *(bool *)found |= stmt->kind == TW_STMT_ALLOC && tw_buffer_is_on_device(stmt->alloc.buffer);
  return !*(bool *)found;
}

bool tw_func_uses_device(const TwFunc *func) {
  bool found = false;
  tw_stmt_visit(func->body, &(TwVisitor){find_device_buffer, .data = &found});
  return found;
}

static bool has_touch(TwDeviceTouches touches, const TwStmt *stmt, const TwTensor *buffer) {
  for (int i = 0; i < touches.count; i++)
    if (touches.at[i].stmt == stmt && touches.at[i].buffer == buffer)
      return true;
  return false;
}

static void suspect(Suspicion *suspicion, const TwTensor *buffer, bool writes) {
  TwDeviceTouch touch = suspicion->like;
  touch.buffer = buffer;
  touch.writes = writes;
  if (tw_buffer_is_on_device(buffer) && !has_touch(suspicion->found, touch.stmt, buffer))
    tw_append(suspicion->arena, &suspicion->found, touch);
}

static bool suspect_in_expr(const TwExpr *expr, void *suspicion) {
  if (expr->op == TW_OP_LOAD)
    suspect(suspicion, expr->tensor, false);
  return true;
}

/* Looks at the statement's own accesses, and not at the statements inside it. */
static void suspect_accesses(Suspicion *suspicion, const TwStmt *stmt) {
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH)
    suspect(suspicion, stmt->store.buffer, stmt->kind == TW_STMT_STORE);
  TwStmt alone = *stmt;
  alone.body = NULL;
  if (stmt->kind == TW_STMT_IF)
    alone.branch.otherwise = NULL;
  tw_stmt_visit(&alone, &(TwVisitor){.enter_expr = suspect_in_expr, .data = suspicion});
}

static void suspect_fallback(Suspicion *suspicion, const TwFunc *func, const TwTarget *target) {
  TwArena *arena = suspicion->arena;
  TwCall call = suspicion->like.stmt->call;
  call.when = NULL;
  TwStrings names = tw_list_impl_targets(arena, target);
  bool has_impl = false;
  for (int i = 0; i < call.intrinsic->impls.count; i++)
    has_impl |= tw_strings_contain(names, call.intrinsic->impls.at[i].target);
  const TwStmt *alone = tw_call(arena, suspicion->like.stmt->origin, call, NULL);
  func = tw_select_intrinsics(arena, tw_func_with_body(arena, func, alone), names);
  TwStmts stores = tw_stmt_list(arena, func->body, TW_STMT_STORE);
  for (int i = stores.count - 1; i >= 0; i--) {
    suspicion->like.cause = !has_impl                                   ? TW_CAUSE_NO_IMPL
                            : stores.at[i]->origin.role == TW_ROLE_INIT ? TW_CAUSE_NO_INIT
                                                                        : TW_CAUSE_NO_UPDATE;
    suspect_accesses(suspicion, stores.at[i]);
  }
}

static void suspect_fallback_everywhere(Suspicion *suspicion, const TwFunc *func) {
  const TwIntrinsic *intrinsic = suspicion->like.stmt->call.intrinsic;
  Suspicion trial = *suspicion;
  for (int i = 0; i < MAX(intrinsic->impls.count, 1); i++) {
    TwTarget target =
        tw_target_find(intrinsic->impls.count ? intrinsic->impls.at[i].target : "generic");
    trial = *suspicion;
    suspect_fallback(&trial, func, &target);
    if (trial.found.count == suspicion->found.count)
      return;
  }
  *suspicion = trial;
}

static TwDeviceTouches list_suspects(const TouchSearch *search, const TwStmt *stmt) {
  TwTouchCause cause = stmt->kind == TW_STMT_STORE      ? TW_CAUSE_LOOPS
                       : stmt->kind == TW_STMT_PREFETCH ? TW_CAUSE_PREFETCH
                                                        : TW_CAUSE_VALUE;
  Suspicion suspicion = {search->arena, .like = {stmt, .cause = cause}};
  suspect_accesses(&suspicion, stmt);
  if (stmt->kind != TW_STMT_CALL)
    return suspicion.found;
  const TwCall *call = &stmt->call;
  suspicion.like.cause = TW_CAUSE_BUILTIN;
  for (int i = 0; call->intrinsic->is_builtin && i < call->operands.count; i++)
    suspect(&suspicion, call->operands.at[i].buffer, i == call->operands.count - 1);
  if (!call->impl && search->target)
    suspect_fallback(&suspicion, search->func, search->target);
  else if (!call->impl)
    suspect_fallback_everywhere(&suspicion, search->func);
  return suspicion.found;
}

/* Adds the facts that hold inside `nesting`, unless they show that it is never entered. */
static bool can_enter(TwFacts *facts, const Nesting *nesting) {
  if (!nesting)
    return true;
  if (!can_enter(facts, nesting->outer))
    return false;
  TwArena *arena = tw_facts_get_arena(facts);
  const TwStmt *stmt = nesting->stmt;
  if (stmt->kind == TW_STMT_FOR && tw_facts_prove_le(facts, stmt->loop.end, stmt->loop.begin))
    return false;
  if (stmt->kind != TW_STMT_IF && stmt->kind != TW_STMT_CALL) {
    tw_facts_enter(facts, stmt);
    return true;
  }
  const TwExpr *test = stmt->kind == TW_STMT_IF ? stmt->branch.test : stmt->call.when;
  if (tw_facts_prove(facts, nesting->is_otherwise ? test : tw_negate(arena, test)))
    return false;
  tw_facts_assume(facts, nesting->is_otherwise ? tw_negate(arena, test) : test);
  return true;
}

static bool may_run(TouchSearch *search, const Nesting *nesting) {
  if (!search->facts)
    search->facts = tw_facts_new_for_func(search->arena, search->func);
  int depth = tw_facts_depth(search->facts);
  bool may = can_enter(search->facts, nesting);
  tw_facts_drop_to(search->facts, depth);
  return may;
}

static void examine(TouchSearch *search, const TwStmt *stmt, const Nesting *nesting) {
  TwDeviceTouches suspects = list_suspects(search, stmt);
  if (suspects.count == 0)
    return;
  if (!may_run(search, nesting)) {
    g_hash_table_add(search->idle, (void *)stmt);
    return;
  }
  while (nesting && nesting->stmt->kind != TW_STMT_CALL)
    nesting = nesting->outer;
  for (TwDeviceTouch *touch = suspects.at; touch < suspects.at + suspects.count; touch++) {
    if (nesting) {
      touch->stmt = nesting->stmt;
      touch->cause = TW_CAUSE_SHORT_TILE;
    }
    if (has_touch(search->touches, touch->stmt, touch->buffer))
      continue;
    tw_word_touch(search->arena, touch, search->target);
    tw_append(search->arena, &search->touches, *touch);
  }
}

static void search_in(TouchSearch *search, const TwStmt *stmt, const Nesting *nesting) {
  if (!stmt)
    return;
  if (stmt->kind == TW_STMT_BLOCK) {
    for (int i = 0; i < stmt->block.count; i++)
      search_in(search, stmt->block.at[i], nesting);
    return;
  }
  examine(search, stmt, nesting);
  if (stmt->kind != TW_STMT_CALL || stmt->call.when)
    search_in(search, stmt->body, &(Nesting){nesting, stmt, stmt->kind == TW_STMT_CALL});
  if (stmt->kind == TW_STMT_IF)
    search_in(search, stmt->branch.otherwise, &(Nesting){nesting, stmt, true});
}

static TouchSearch run_search(TwArena *arena, const TwFunc *func, const TwTarget *target) {
  TouchSearch search = {arena, func, target,
                        .idle = tw_arena_adopt(arena, g_hash_table_new(NULL, NULL),
                                               (GDestroyNotify)g_hash_table_unref)};
  search_in(&search, func->body, NULL);
  g_clear_pointer(&search.facts, tw_facts_free);
  return search;
}

TwDeviceTouches tw_list_device_touches(TwArena *arena, const TwFunc *func, const TwTarget *target) {
  return tw_func_uses_device(func) ? run_search(arena, func, target).touches : (TwDeviceTouches){0};
}

static const TwStmt *drop_if_idle(const TwStmt *stmt, void *data) {
  const TouchSearch *search = data;
  return g_hash_table_contains(search->idle, stmt) ? tw_block(search->arena, (TwStmts){0}) : NULL;
}

const TwFunc *tw_drop_idle_touches(TwArena *arena, const TwFunc *func, const TwTarget *target) {
  if (!tw_func_uses_device(func))
    return func;
  TouchSearch search = run_search(arena, func, target);
  if (search.touches.count > 0)
    return func;
  TwRewriter rewriter = {arena, drop_if_idle, .data = &search};
  return tw_func_with_body(arena, func, tw_stmt_rewrite(func->body, &rewriter));
}
