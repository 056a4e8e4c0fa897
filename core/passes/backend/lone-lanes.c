/* A statement has copies for its borders and its short tiles, and a user need not hear of those. So
 * of each kind of offsets only the widest vectors count. They are excused if shuffles have served
 * the same stride in another copy, or if they are clamped or wrapped and a copy as wide is whole.
 */
#include "core/passes/backend/lone-lanes.h"

#include "core/ir/walk.h"
#include "core/passes/backend/dense-views.h"
#include "core/passes/backend/vector-access.h"

/* Offsets that are not consecutive: all of one stride, all from data, or all the rest. */
typedef struct {
  const TwExpr *offsets; /* an example, from after the shuffles if any is left */
  int before;            /* the number of such accesses that are as wide */
  int after;
  bool is_unserved;
} SparseKind;

/* How the statements of one stage read, or write, one tensor. */
typedef struct {
  TwLoneLanes access;
  TW_LIST(SparseKind) kinds;
  int whole_lanes; /* of the widest copy that is left with none of those */
  int copy;        /* the last that was seen, and its lanes; 0 if it is not whole */
  int copy_lanes;
} LaneTally;

typedef struct {
  TwArena *arena;
  GHashTable *unserved;
  TW_LIST(LaneTally) tallies;
  TwOrigin origin;
  int lanes; /* of the statement */
  int copy;  /* counts the pieces of straight code */
  bool is_after;
} LaneCensus;

bool tw_is_same_access(const TwLoneLanes *a, const TwLoneLanes *b) {
  return a->is_write == b->is_write && a->origin.role == b->origin.role &&
         g_str_equal(a->tensor, b->tensor) && g_strcmp0(a->origin.stage, b->origin.stage) == 0;
}

static LaneTally *find_tally(LaneCensus *census, TwLoneLanes access) {
  for (int i = census->tallies.count - 1; i >= 0; i--)
    if (tw_is_same_access(&census->tallies.at[i].access, &access))
      return &census->tallies.at[i];
  tw_append(census->arena, &census->tallies, (LaneTally){.access = access});
  return &census->tallies.at[census->tallies.count - 1];
}

static bool has_lanes_that(const TwExpr *offsets, bool (*holds)(const TwExpr *expr)) {
  for (int i = 0; offsets->lanes > 1 && i < offsets->args.count; i++)
    if (has_lanes_that(offsets->args.at[i], holds))
      return true;
  return offsets->lanes > 1 && holds(offsets);
}

static bool is_data(const TwExpr *expr) {
  return expr->op == TW_OP_LOAD || expr->op == TW_OP_VAR;
}

static bool makes_border(const TwExpr *expr) {
  return tw_op_is(expr->op, TW_OPS_EXTREME | TW_OPS_CHOICE) || expr->op == TW_OP_MOD ||
         expr->op == TW_OP_ABS;
}

static bool are_of_one_kind(const TwExpr *a, const TwExpr *b) {
  if (a->op == TW_OP_RAMP || b->op == TW_OP_RAMP)
    return a->op == b->op && tw_expr_equal(a->args.at[1], b->args.at[1]);
  return has_lanes_that(a, is_data) == has_lanes_that(b, is_data);
}

static SparseKind *find_kind(TwArena *arena, LaneTally *tally, const TwExpr *offsets) {
  for (int i = 0; i < tally->kinds.count; i++)
    if (are_of_one_kind(tally->kinds.at[i].offsets, offsets))
      return &tally->kinds.at[i];
  tw_append(arena, &tally->kinds, (SparseKind){.offsets = offsets});
  return &tally->kinds.at[tally->kinds.count - 1];
}

static void count_in_copy(const LaneCensus *census, LaneTally *tally, bool is_whole) {
  if (tally->copy != census->copy) {
    tally->whole_lanes = MAX(tally->whole_lanes, tally->copy_lanes);
    tally->copy = census->copy;
    tally->copy_lanes = census->lanes;
  }
  if (!is_whole)
    tally->copy_lanes = 0;
}

/* Whether it is the copy for a view with gaps, beside one in which these lanes are dense. */
static bool has_dense_copy(const TwTensor *view, const TwExpr *offsets) {
  for (int i = 0; offsets->op == TW_OP_RAMP && i < view->strides.count; i++)
    if (tw_expr_uses_var(offsets->args.at[1], view->strides.at[i]))
      return tw_find_dense_stride(view, i) > 0;
  return false;
}

/* `load` is NULL for a store. */
static void count_access(LaneCensus *census, const TwTensor *tensor, const TwExpr *offsets,
                         const TwExpr *load) {
  /* Where a start is held in registers, it has no whole copy. Its updates speak for it. */
  bool sets_up = census->origin.role == TW_ROLE_INIT || census->origin.role == TW_ROLE_FILL;
  if (offsets->lanes == 1 || !census->origin.stage || sets_up || has_dense_copy(tensor, offsets))
    return;
  LaneTally *tally =
      find_tally(census, (TwLoneLanes){census->origin, tensor->name, .is_write = !load});
  if (census->is_after)
    count_in_copy(census, tally, tw_is_dense(offsets));
  if (tw_is_dense(offsets))
    return;
  SparseKind *kind = find_kind(census->arena, tally, offsets);
  if (offsets->lanes < kind->offsets->lanes)
    return;
  if (offsets->lanes > kind->offsets->lanes)
    *kind = (SparseKind){.offsets = offsets};
  if (census->is_after) {
    kind->offsets = kind->after++ ? kind->offsets : offsets;
  } else {
    kind->before++;
    kind->is_unserved |= load && g_hash_table_contains(census->unserved, load);
  }
}

static bool count_load(const TwExpr *expr, void *census) {
  if (expr->op == TW_OP_LOAD)
    count_access(census, expr->tensor, expr->args.at[0], expr);
  return true;
}

static void take_census(LaneCensus *census, const TwStmt *body);

static bool count_stmt(const TwStmt *stmt, void *data) {
  LaneCensus *census = data;
  census->origin = stmt->origin;
  if (stmt->kind == TW_STMT_STORE) {
    census->lanes = stmt->store.value->lanes;
    count_access(census, stmt->store.buffer, stmt->store.indices.at[0], NULL);
  }
  if (tw_stmt_is_straight(stmt))
    return true;
  take_census(census, stmt->kind == TW_STMT_CALL ? NULL : stmt->body);
  if (stmt->kind == TW_STMT_IF)
    take_census(census, stmt->branch.otherwise);
  return false;
}

static void take_census(LaneCensus *census, const TwStmt *body) {
  census->copy++;
  tw_stmt_visit(body, &(TwVisitor){count_stmt, .enter_expr = count_load, .data = census});
  census->copy++;
}

static bool is_excused(const LaneTally *tally, const SparseKind *kind) {
  if (kind->after == 0)
    return true;
  if (has_lanes_that(kind->offsets, is_data))
    return false;
  if (!has_lanes_that(kind->offsets, makes_border))
    return kind->offsets->op == TW_OP_RAMP && kind->after < kind->before;
  return MAX(tally->whole_lanes, tally->copy_lanes) >= kind->offsets->lanes;
}

/* NULL if there is nothing to say. */
static const char *find_cause(TwArena *arena, const LaneTally *tally, const SparseKind *kind) {
  const TwExpr *offsets = kind->offsets;
  int64_t stride = 0;
  if (is_excused(tally, kind))
    return kind->is_unserved ? _("the target has no shuffle for such narrow elements") : NULL;
  if (has_lanes_that(offsets, is_data))
    return _("its index comes from data");
  if (offsets->op != TW_OP_RAMP)
    return _("its index does not move in equal steps");
  if (!tw_expr_is_int(offsets->args.at[1], &stride))
    return _("the lanes are in different rows");
  return tw_arena_printf(arena, _("the lanes are %.0f elements apart"), ABS((double)stride));
}

TwLoneLanesList tw_list_lone_lanes(TwArena *arena, const TwStmt *before, const TwStmt *after,
                                   GHashTable *unserved) {
  LaneCensus census = {arena, .unserved = unserved};
  take_census(&census, before);
  census.is_after = true;
  take_census(&census, after);
  TwLoneLanesList list = {0};
  for (int i = 0; i < census.tallies.count; i++) {
    const LaneTally *tally = &census.tallies.at[i];
    const char *cause = NULL;
    for (int j = 0; !cause && j < tally->kinds.count; j++)
      cause = find_cause(arena, tally, &tally->kinds.at[j]);
    if (!cause)
      continue;
    TwLoneLanes access = tally->access;
    access.note = tw_arena_printf(arena,
                                  access.is_write ? _("%s stores %s lane by lane, because %s")
                                                  : _("%s loads %s lane by lane, because %s"),
                                  access.origin.stage, access.tensor, cause);
    tw_append(arena, &list, access);
  }
  return list;
}
