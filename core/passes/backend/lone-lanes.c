#include "core/passes/backend/lone-lanes.h"

#include "core/ir/walk.h"
#include "core/passes/backend/vector-access.h"

/* How the statements of one stage read, or write, one tensor. */
typedef struct {
  TwLoneLanes access;
  const TwExpr *offsets; /* that go lane by lane, or NULL */
  bool has_whole_copy;
} LaneTally;
typedef TW_LIST(LaneTally) LaneTallies;

typedef struct {
  TwArena *arena;
  LaneTallies *all;
  LaneTallies own; /* of one piece of straight code */
  TwOrigin origin;
} LaneCensus;

bool tw_is_same_access(const TwLoneLanes *a, const TwLoneLanes *b) {
  return a->is_write == b->is_write && a->origin.role == b->origin.role &&
         g_str_equal(a->tensor, b->tensor) && g_strcmp0(a->origin.stage, b->origin.stage) == 0;
}

static LaneTally *find_tally(TwArena *arena, LaneTallies *tallies, TwLoneLanes access) {
  for (int i = tallies->count - 1; i >= 0; i--)
    if (tw_is_same_access(&tallies->at[i].access, &access))
      return &tallies->at[i];
  tw_append(arena, tallies, (LaneTally){.access = access});
  return &tallies->at[tallies->count - 1];
}

static void count_access(LaneCensus *census, const TwTensor *tensor, const TwExpr *offsets,
                         bool is_write) {
  /* Where a start is held in registers, it has no whole copy. Its updates speak for it. */
  bool sets_up = census->origin.role == TW_ROLE_INIT || census->origin.role == TW_ROLE_FILL;
  if (offsets->lanes == 1 || !census->origin.stage || sets_up)
    return;
  LaneTally *tally = find_tally(census->arena, &census->own,
                                (TwLoneLanes){census->origin, tensor->name, .is_write = is_write});
  if (!tally->offsets && !tw_is_dense(offsets))
    tally->offsets = offsets;
}

static bool count_load(const TwExpr *expr, void *census) {
  if (expr->op == TW_OP_LOAD)
    count_access(census, expr->tensor, expr->args.at[0], false);
  return true;
}

static void take_census(TwArena *arena, LaneTallies *all, const TwStmt *body);

static bool count_stmt(const TwStmt *stmt, void *data) {
  LaneCensus *census = data;
  census->origin = stmt->origin;
  if (stmt->kind == TW_STMT_STORE)
    count_access(census, stmt->store.buffer, stmt->store.indices.at[0], true);
  if (tw_stmt_is_straight(stmt))
    return true;
  take_census(census->arena, census->all, stmt->kind == TW_STMT_CALL ? NULL : stmt->body);
  if (stmt->kind == TW_STMT_IF)
    take_census(census->arena, census->all, stmt->branch.otherwise);
  return false;
}

static void take_census(TwArena *arena, LaneTallies *all, const TwStmt *body) {
  LaneCensus census = {arena, .all = all};
  tw_stmt_visit(body, &(TwVisitor){count_stmt, .enter_expr = count_load, .data = &census});
  for (int i = 0; i < census.own.count; i++) {
    const TwExpr *offsets = census.own.at[i].offsets;
    LaneTally *tally = find_tally(arena, all, census.own.at[i].access);
    tally->offsets = tally->offsets ? tally->offsets : offsets;
    tally->has_whole_copy |= !offsets;
  }
}

static bool has_data(const TwExpr *offsets) {
  for (int i = 0; offsets->lanes > 1 && i < offsets->args.count; i++)
    if (has_data(offsets->args.at[i]))
      return true;
  return offsets->lanes > 1 && (offsets->op == TW_OP_LOAD || offsets->op == TW_OP_VAR);
}

static const char *explain(TwArena *arena, const LaneTally *tally) {
  const TwExpr *offsets = tally->offsets;
  int64_t stride = 0;
  const char *cause = _("its index does not move in equal steps");
  if (has_data(offsets))
    cause = _("its index comes from data");
  else if (offsets->op == TW_OP_RAMP && !tw_expr_is_int(offsets->args.at[1], &stride))
    cause = _("the lanes are in different rows");
  else if (offsets->op == TW_OP_RAMP)
    cause = tw_arena_printf(arena, _("the lanes are %.0f elements apart"), ABS((double)stride));
  return tw_arena_printf(arena,
                         tally->access.is_write ? _("%s stores %s lane by lane, because %s")
                                                : _("%s loads %s lane by lane, because %s"),
                         tally->access.origin.stage, tally->access.tensor, cause);
}

TwLoneLanesList tw_list_lone_lanes(TwArena *arena, const TwStmt *body) {
  LaneTallies all = {0};
  take_census(arena, &all, body);
  TwLoneLanesList list = {0};
  for (int i = 0; i < all.count; i++) {
    if (all.at[i].has_whole_copy)
      continue;
    all.at[i].access.note = explain(arena, &all.at[i]);
    tw_append(arena, &list, all.at[i].access);
  }
  return list;
}
