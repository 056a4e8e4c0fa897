#include "core/device/spots.h"

#include "core/analysis/facts.h"
#include "core/analysis/linear.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  TwSpotTree tree;
  GHashTable *carries; /* a buffer, to the bits of all its operands */
  TwVars lets;         /* of indices, around the statement at hand */
  TwExprs values;
  TwSpots allocs;
  TwSpot *now;
  int clock;
} SpotWalk;

static const TwExpr *resolve(const SpotWalk *walk, const TwExpr *expr) {
  return tw_expr_substitute(walk->arena, expr, walk->lets, walk->values);
}

static bool note_carries(const TwStmt *stmt, void *data) {
  SpotWalk *walk = data;
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++) {
    const TwOperand *operand = &stmt->call.operands.at[i];
    guint64 *bits = g_hash_table_lookup(walk->carries, operand->buffer);
    if (!bits) {
      bits = tw_new(walk->arena, guint64);
      g_hash_table_insert(walk->carries, (void *)operand->buffer, bits);
    }
    *bits |= operand->carries;
  }
  return true;
}

static void add_use(SpotWalk *walk, TwUse use, TwExprs indices) {
  TwArena *arena = walk->arena;
  if (tw_tensor_is_given(use.buffer))
    return;
  use.spot = walk->now;
  for (int i = 0; i < walk->allocs.count; i++)
    if (walk->allocs.at[i]->stmt->alloc.buffer == use.buffer)
      use.alloc = walk->allocs.at[i];
  const guint64 *carries = g_hash_table_lookup(walk->carries, use.buffer);
  for (int d = 0; d < indices.count; d++) {
    const TwExpr *index = resolve(walk, indices.at[d]), *extent = use.buffer->shape.at[d];
    if (carries && *carries >> d & 1) {
      int last = use.indices.count - 1;
      use.indices.at[last] = tw_add(arena, tw_mul(arena, use.indices.at[last], extent), index);
      use.extents.at[last] = tw_mul(arena, use.extents.at[last], extent);
    } else {
      tw_append(arena, &use.indices, index);
      tw_append(arena, &use.extents, extent);
    }
  }
  tw_append(arena, &walk->tree.uses, tw_clone(arena, TwUse, &use));
}

static void add_load(const TwExpr *expr, void *walk) {
  if (expr->op == TW_OP_LOAD)
    add_use(walk, (TwUse){.buffer = expr->tensor}, expr->args);
}

static bool is_at_hand(const TwStmt *stmt, void *data) {
  const SpotWalk *walk = data;
  return stmt == walk->now->stmt;
}

static void add_operand(SpotWalk *walk, const TwCall *call, int position) {
  TwArena *arena = walk->arena;
  const TwOperand *view = &call->operands.at[position];
  TwUse use = {.buffer = view->buffer,
               .is_write = position == call->operands.count - 1,
               .queue = tw_spot_get_queue(walk->now)};
  TwExprs indices = tw_list_copy(arena, view->origin);
  for (int d = 0; d < view->formal->shape.count; d++) {
    const TwExpr *extent = tw_expr_substitute(arena, view->formal->shape.at[d],
                                              call->intrinsic->description->sizes, call->sizes);
    TwFor range = {tw_var_new(arena, "element", TW_INDEX), tw_int(arena, 0),
                   .end = resolve(walk, extent)};
    tw_append(arena, &use.ranges, tw_for(arena, (TwOrigin){0}, range, NULL));
    for (int b = 0; b < indices.count; b++)
      indices.at[b] =
          tw_add(arena, indices.at[b],
                 tw_mul(arena, view->steps.at[d * indices.count + b], tw_var(arena, range.var)));
  }
  add_use(walk, use, indices);
}

static void add_uses(SpotWalk *walk, const TwStmt *stmt) {
  tw_stmt_visit(stmt, &(TwVisitor){is_at_hand, .leave_expr = add_load, .data = walk});
  if (stmt->kind == TW_STMT_STORE)
    add_use(walk, (TwUse){.buffer = stmt->store.buffer, .is_write = true}, stmt->store.indices);
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++)
    add_operand(walk, &stmt->call, i);
}

static TwSpot *add_spot(SpotWalk *walk, TwSpot *parent, const TwStmt *stmt, const TwExpr *entry) {
  TwSpot *spot = tw_new(walk->arena, TwSpot);
  walk->clock += 2;
  *spot = (TwSpot){
      stmt,          parent, .order = walk->clock, .last = walk->clock, .loops = parent->loops,
      .entry = entry};
  if (parent->range)
    tw_append(walk->arena, &spot->loops, parent);
  tw_append(walk->arena, &parent->children, spot);
  tw_append(walk->arena, &walk->tree.spots, spot);
  return spot;
}

static void add_children(SpotWalk *walk, TwSpot *parent, const TwStmt *stmt, const TwExpr *entry,
                         bool is_else);

static void add_inside(SpotWalk *walk, TwSpot *spot) {
  TwArena *arena = walk->arena;
  const TwStmt *stmt = spot->stmt;
  const TwExpr *entry = NULL;
  if (stmt->kind == TW_STMT_FOR) {
    TwFor range = {stmt->loop.var, resolve(walk, stmt->loop.begin),
                   .end = resolve(walk, stmt->loop.end)};
    spot->range = tw_for(arena, stmt->origin, range, NULL);
    entry = tw_state_range(arena, spot->range);
  } else if (stmt->kind == TW_STMT_IF) {
    entry = resolve(walk, stmt->branch.test);
  } else if (stmt->kind == TW_STMT_CALL) {
    if (!stmt->call.when)
      return;
    entry = tw_negate(arena, resolve(walk, stmt->call.when));
  } else if (stmt->kind == TW_STMT_ALLOC) {
    tw_append(arena, &walk->allocs, spot);
  } else if (stmt->kind == TW_STMT_LET && tw_is_about_indices(stmt->let.value)) {
    const TwExpr *value = resolve(walk, stmt->let.value);
    tw_append(arena, &walk->lets, stmt->let.var);
    tw_append(arena, &walk->values, value);
  }
  add_children(walk, spot, stmt->body, entry, false);
  if (stmt->kind == TW_STMT_IF)
    add_children(walk, spot, stmt->branch.otherwise, tw_negate(arena, entry), true);
  if (stmt->kind == TW_STMT_ALLOC)
    add_spot(walk, spot, NULL, NULL);
}

static void add_children(SpotWalk *walk, TwSpot *parent, const TwStmt *stmt, const TwExpr *entry,
                         bool is_else) {
  for (int i = 0; stmt && stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    add_children(walk, parent, stmt->block.at[i], entry, is_else);
  if (!stmt || stmt->kind == TW_STMT_BLOCK)
    return;
  TwSpot *spot = walk->now = add_spot(walk, parent, stmt, entry);
  spot->is_else = is_else;
  add_uses(walk, stmt);
  SpotWalk outside = *walk;
  add_inside(walk, spot);
  walk->lets = outside.lets;
  walk->values = outside.values;
  walk->allocs = outside.allocs;
  spot->last = walk->clock;
}

TwSpotTree tw_spot_tree_new(TwArena *arena, const TwFunc *func) {
  g_autoptr(GHashTable) carries = g_hash_table_new(NULL, NULL);
  TwSpot *root = tw_new(arena, TwSpot);
  SpotWalk walk = {arena, {.root = root}, .carries = carries};
  tw_stmt_visit(func->body, &(TwVisitor){.enter_stmt = note_carries, .data = &walk});
  add_children(&walk, root, func->body, NULL, false);
  root->last = add_spot(&walk, root, NULL, NULL)->order;
  return walk.tree;
}

const TwQueue *tw_spot_get_queue(const TwSpot *spot) {
  const TwStmt *stmt = spot->stmt;
  return stmt && stmt->kind == TW_STMT_CALL && stmt->call.impl ? stmt->call.impl->queue : NULL;
}

bool tw_queues_equal(const TwQueue *a, const TwQueue *b) {
  return a && b && g_str_equal(a->name, b->name);
}

bool tw_spot_holds(const TwSpot *outer, const TwSpot *inner) {
  return outer->order <= inner->order && inner->order <= outer->last;
}

int tw_spot_count_common_loops(const TwSpot *a, const TwSpot *b) {
  int count = 0;
  while (count < MIN(a->loops.count, b->loops.count) && a->loops.at[count] == b->loops.at[count])
    count++;
  return count;
}

const TwSpot *tw_spot_find_concurrent_loop(const TwSpot *spot) {
  for (int i = 0; i < spot->loops.count; i++)
    if (tw_loop_marks[spot->loops.at[i]->stmt->loop.mark].is_concurrent)
      return spot->loops.at[i];
  return NULL;
}

const TwSpot *tw_spot_before(TwArena *arena, const TwSpot *spot) {
  TwSpot before = {.parent = spot->parent,
                   .is_else = spot->is_else,
                   .order = spot->order - 1,
                   .last = spot->order - 1,
                   .loops = spot->loops,
                   .entry = spot->entry};
  return tw_clone(arena, TwSpot, &before);
}

const TwExpr *tw_state_range(TwArena *arena, const TwStmt *loop) {
  const TwExpr *var = tw_var(arena, loop->loop.var);
  return tw_and(arena, tw_binary(arena, TW_OP_LE, loop->loop.begin, var),
                tw_binary(arena, TW_OP_LT, var, loop->loop.end));
}

bool tw_is_of_parameters(const TwFunc *func, const TwExpr *expr) {
  for (int i = 0; expr->op == TW_OP_VAR && i < func->params.count; i++)
    if (func->params.at[i].var == expr->var)
      return true;
  for (int i = 0; i < expr->args.count; i++)
    if (!tw_is_of_parameters(func, expr->args.at[i]))
      return false;
  return expr->op != TW_OP_VAR && expr->op != TW_OP_LOAD && expr->op != TW_OP_EXTERN;
}

bool tw_is_affine_in_loops(const TwFunc *func, TwSpots loops, const TwExpr *expr) {
  if (tw_is_of_parameters(func, expr))
    return true;
  for (int i = 0; expr->op == TW_OP_VAR && i < loops.count; i++)
    if (loops.at[i]->range->loop.var == expr->var)
      return true;
  int64_t divisor = 0;
  bool is_affine = (expr->type == TW_INDEX || expr->type == TW_BOOL) &&
                   (tw_is_index_sum(expr) || expr->op == TW_OP_NEG ||
                    tw_is_division_by_constant(expr, &divisor) || tw_op_is_comparison(expr->op) ||
                    tw_op_is(expr->op, TW_OPS_LOGIC | TW_OPS_EXTREME | TW_OPS_CHOICE) ||
                    (expr->op == TW_OP_MUL && (tw_expr_is_int(expr->args.at[0], NULL) ||
                                               tw_expr_is_int(expr->args.at[1], NULL))));
  for (int i = 0; is_affine && i < expr->args.count; i++)
    is_affine = tw_is_affine_in_loops(func, loops, expr->args.at[i]);
  return is_affine;
}
