/* A strided store cannot be widened, since the elements between its lanes are not its own. But its
 * siblings may own them. So each such store of a block goes to a slot in registers, where later
 * updates find it, and slots at consecutive elements are written together after the last:
 *
 *   B[ramp(0, 2, 4)] = a          held[0] = a
 *   B[ramp(0, 2, 4)] += b    ->   held[0] += b
 *   B[ramp(1, 2, 4)] = c          held[1] = c
 *                                 B[ramp(0, 1, 4)], B[ramp(4, 1, 4)] = interleave(held)
 *
 * That goes on for as long as each access of the buffer is of a slot, or of none of their elements.
 */
#include "core/passes/backend/whole-stores.h"

#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"

enum { MOST_SLOTS = 128, MOST_INTERLEAVED = 16 };

typedef struct {
  const TwExpr *offsets;
  const TwExpr *family; /* the offsets without their constant */
  int64_t displacement;
  TwOrigin origin;
  int stores;
  int last_item;      /* of the block, that accesses it */
  const TwExpr *held; /* its load from the registers; NULL if it stays in memory */
  bool is_filled;
} HeldStore;
typedef TW_LIST(HeldStore) HeldStores;

/* Items of a block, in which the stores to one buffer are held back. */
typedef struct {
  TwFacts *facts;
  TwArena *arena;
  const TwTarget *target;
  const TwTensor *buffer;
  HeldStores slots;
  TwTensors registers;
  int item;
  int depth; /* of the statements around the visited one that may not run it exactly once */
  bool is_blocked;
} HoldingRun;

static bool is_scatter(const TwStmt *stmt) {
  if (stmt->kind != TW_STMT_STORE || stmt->store.indices.at[0]->op != TW_OP_RAMP)
    return false;
  const TwExpr *stride = stmt->store.indices.at[0]->args.at[1];
  return !tw_expr_equals_int(stride, 1) && !tw_expr_equals_int(stride, -1);
}

/* The facts do not multiply, but a stride is often a product of extents. */
static bool is_at_least(TwFacts *facts, const TwExpr *value, int64_t least) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (tw_facts_prove_le(facts, tw_int(arena, least), value))
    return true;
  if (value->op != TW_OP_MUL || least < 1)
    return false;
  const TwExpr *a = value->args.at[0], *b = value->args.at[1];
  return (is_at_least(facts, a, 1) && is_at_least(facts, b, least)) ||
         (is_at_least(facts, b, 1) && is_at_least(facts, a, least));
}

static bool is_beyond(TwFacts *facts, const TwExpr *value, int64_t reach) {
  TwArena *arena = tw_facts_get_arena(facts);
  return is_at_least(facts, value, reach + 1) ||
         is_at_least(facts, tw_linear_normalize(arena, tw_scale(arena, value, -1)), reach + 1);
}

/* The rows of a view that is written do not overlap, so they are at least their length apart. */
static const TwExpr *find_least_stride(const TwTensor *buffer, const TwExpr *stride) {
  int last = buffer->shape.count - 1;
  bool has_rows = buffer->strides.count <= last;
  return has_rows && stride->op == TW_OP_VAR && tw_expr_uses_any(stride, buffer->strides)
             ? buffer->shape.at[last]
             : stride;
}

/* With products multiplied out, so that (y + 1) * n and y * n are seen to differ by n. */
static TwLinear expand(TwArena *arena, const TwExpr *expr) {
  TwLinear sum = tw_linear_from_expr(arena, expr), result = {.constant = sum.constant};
  for (int i = 0; i < sum.terms.count; i++) {
    TwTerm term = sum.terms.at[i];
    const TwExpr *value = term.atom;
    if (value->op == TW_OP_MUL) {
      TwLinear rows = expand(arena, value->args.at[0]);
      const TwExpr *length = value->args.at[1];
      value = tw_scale(arena, length, rows.constant);
      for (int j = 0; j < rows.terms.count; j++) {
        const TwExpr *product = tw_mul(arena, rows.terms.at[j].atom, length);
        value = tw_add(arena, value, tw_scale(arena, product, rows.terms.at[j].factor));
      }
    }
    result = tw_linear_add(arena, result, tw_linear_from_expr(arena, value), term.factor);
  }
  return result;
}

/* Whether an access, which may be scalar, has no element in common with a slot. */
static bool is_apart(TwFacts *facts, const TwTensor *buffer, const TwExpr *slot,
                     const TwExpr *offsets) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *stride = slot->args.at[1];
  if (offsets->lanes > 1 &&
      (offsets->op != TW_OP_RAMP || !tw_expr_equal(offsets->args.at[1], stride)))
    return false;
  const TwExpr *first = offsets->lanes > 1 ? offsets->args.at[0] : offsets;
  TwLinear gap = expand(arena, tw_sub(arena, first, slot->args.at[0]));
  TwLinear step = expand(arena, stride);
  if (step.terms.count == 0 && (gap.terms.count > 0 || step.constant == 0))
    return is_beyond(facts, tw_linear_to_expr(arena, (TwLinear){gap.terms, 0}),
                     ABS(step.constant) * (MAX(slot->lanes, offsets->lanes) - 1) +
                         ABS(gap.constant));
  /* The gap is some whole strides, and a constant that is less than one. */
  int64_t rows = step.terms.count == 0
                     ? gap.constant / step.constant
                     : tw_linear_factor_of(gap, step.terms.at[0].atom) / step.terms.at[0].factor;
  TwLinear rest = tw_linear_add(arena, gap, step, -rows);
  return rest.terms.count == 0 &&
         (rest.constant != 0 || rows >= slot->lanes || -rows >= offsets->lanes) &&
         (step.terms.count == 0 ||
          is_beyond(facts, find_least_stride(buffer, stride), ABS(rest.constant)));
}

static HeldStore *find_slot(const HoldingRun *run, const TwExpr *offsets) {
  for (int i = 0; i < run->slots.count; i++)
    if (tw_expr_equal(run->slots.at[i].offsets, offsets))
      return &run->slots.at[i];
  return NULL;
}

static HeldStore *note_access(HoldingRun *run, const TwExpr *offsets) {
  HeldStore *slot = find_slot(run, offsets);
  if (slot)
    slot->last_item = run->item;
  for (int i = 0; !slot && !run->is_blocked && i < run->slots.count; i++)
    run->is_blocked = !is_apart(run->facts, run->buffer, run->slots.at[i].offsets, offsets);
  return slot;
}

static void note_store(HoldingRun *run, const TwStmt *store) {
  TwArena *arena = run->arena;
  const TwExpr *offsets = store->store.indices.at[0];
  HeldStore *slot = note_access(run, offsets);
  if (slot) {
    slot->stores++;
    slot->origin = store->origin;
  } else if (run->depth == 0 && is_scatter(store)) {
    int64_t displacement = 0;
    const TwExpr *family = tw_strip_displacement(arena, offsets, &displacement);
    run->is_blocked |= run->slots.count == MOST_SLOTS;
    tw_append(arena, &run->slots,
              (HeldStore){offsets, family, displacement, store->origin, 1, .last_item = run->item});
  }
}

static bool survey_stmt(const TwStmt *stmt, void *data) {
  HoldingRun *run = data;
  run->is_blocked |= stmt->kind == TW_STMT_CALL || tw_stmt_drives_device(stmt) ||
                     tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL) ||
                     tw_stmt_get_declared(stmt) == run->buffer;
  run->depth += !tw_stmt_is_straight(stmt);
  return !run->is_blocked;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  HoldingRun *run = data;
  run->depth -= !tw_stmt_is_straight(stmt);
  if (stmt->kind == TW_STMT_STORE && stmt->store.buffer == run->buffer)
    note_store(run, stmt);
}

static bool survey_expr(const TwExpr *expr, void *data) {
  HoldingRun *run = data;
  run->is_blocked |= expr->op == TW_OP_EXTERN;
  if (expr->op == TW_OP_LOAD && expr->tensor == run->buffer)
    note_access(run, expr->args.at[0]);
  return !run->is_blocked;
}

/* Finds the slots of as many items as allow it, and returns their number. */
static int survey(HoldingRun *run, TwStmts items) {
  for (; run->item < items.count; run->item++) {
    HeldStores before = tw_list_copy(run->arena, run->slots);
    tw_stmt_visit(items.at[run->item],
                  &(TwVisitor){survey_stmt, leave_stmt, survey_expr, .data = run});
    if (run->is_blocked) {
      run->slots = before;
      break;
    }
  }
  return run->item;
}

static HeldStore *find_neighbour(const HoldingRun *run, const HeldStore *slot, int distance) {
  for (int i = 0; i < run->slots.count; i++) {
    HeldStore *other = &run->slots.at[i];
    if (other->displacement == slot->displacement + distance &&
        tw_expr_equal(other->family, slot->family))
      return other;
  }
  return NULL;
}

static bool is_worth_holding(const HoldingRun *run, const HeldStore *slot) {
  return slot->stores > 1 || find_neighbour(run, slot, 1) || find_neighbour(run, slot, -1);
}

/* A buffer for each length of vector, since only such a buffer is kept in registers. */
static void give_registers(HoldingRun *run) {
  TwArena *arena = run->arena;
  for (int lanes = TW_MOST_LANES; lanes > 1; lanes /= 2) {
    TwTensor *registers = tw_new(arena, TwTensor);
    *registers = (TwTensor){tw_arena_printf(arena, "%s_held", run->buffer->name), TW_TENSOR_SCRATCH,
                            .type = run->buffer->type};
    int length = 0;
    for (int i = 0; i < run->slots.count; i++) {
      HeldStore *slot = &run->slots.at[i];
      if (slot->offsets->lanes != lanes || !is_worth_holding(run, slot))
        continue;
      slot->held =
          tw_load(arena, registers, tw_dense_offsets(arena, tw_int(arena, 0), length, lanes));
      length += lanes;
    }
    tw_append(arena, &registers->shape, tw_int(arena, length));
    if (length > 0)
      tw_append(arena, &run->registers, registers);
  }
}

static const TwExpr *redirect_load(const TwExpr *expr, void *data) {
  const HoldingRun *run = data;
  bool is_of_buffer = expr->op == TW_OP_LOAD && expr->tensor == run->buffer;
  const HeldStore *slot = is_of_buffer ? find_slot(run, expr->args.at[0]) : NULL;
  return slot && slot->is_filled ? slot->held : NULL;
}

static const TwStmt *enter_to_redirect(const TwStmt *stmt, void *data) {
  HoldingRun *run = data;
  run->depth += !tw_stmt_is_straight(stmt);
  return NULL;
}

static const TwStmt *redirect_store(const TwStmt *stmt, void *data) {
  HoldingRun *run = data;
  run->depth -= !tw_stmt_is_straight(stmt);
  bool is_of_buffer = stmt->kind == TW_STMT_STORE && stmt->store.buffer == run->buffer;
  HeldStore *slot = is_of_buffer ? find_slot(run, stmt->store.indices.at[0]) : NULL;
  if (!slot || !slot->held || (!slot->is_filled && run->depth > 0))
    return stmt;
  slot->is_filled = true;
  return tw_store(run->arena, stmt->origin, slot->held->tensor, slot->held->args, stmt->store.value,
                  NULL);
}

typedef struct {
  TwArena *arena;
  TwOrigin origin;
  GHashTable *uses;  /* a shuffle, to their number */
  GHashTable *names; /* a shuffle, to its variable */
  TwStmts lets;      /* without their bodies */
} ShuffleNamer;

static bool count_use(const TwExpr *expr, void *uses) {
  int count = GPOINTER_TO_INT(g_hash_table_lookup(uses, expr));
  g_hash_table_insert(uses, (void *)expr, GINT_TO_POINTER(count + 1));
  return expr->op == TW_OP_SHUFFLE && count == 0;
}

static const TwExpr *name_shared(const TwExpr *expr, void *data) {
  ShuffleNamer *namer = data;
  TwArena *arena = namer->arena;
  const TwExpr *name = expr->op == TW_OP_SHUFFLE ? g_hash_table_lookup(namer->names, expr) : expr;
  if (name)
    return name;
  TwExprs args = tw_list_copy(arena, expr->args);
  for (int i = 0; i < args.count; i++)
    args.at[i] = name_shared(args.at[i], namer);
  const TwExpr *value = tw_expr_with_args(arena, expr, args);
  if (GPOINTER_TO_INT(g_hash_table_lookup(namer->uses, expr)) < 2)
    return value;
  TwVar *var = tw_new(arena, TwVar);
  *var =
      (TwVar){tw_arena_printf(arena, "mix%d", namer->lets.count), expr->type, .lanes = expr->lanes};
  tw_append(arena, &namer->lets, tw_let(arena, namer->origin, var, value, NULL));
  name = tw_var(arena, var);
  g_hash_table_insert(namer->names, (void *)expr, (void *)name);
  return name;
}

/* tw_introduce_lets would not, since these read a buffer that was just written. */
static const TwStmt *name_shuffles(TwArena *arena, const TwStmt *stores, TwOrigin origin) {
  g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
  ShuffleNamer namer = {arena, origin, uses, .names = names};
  tw_stmt_visit(stores, &(TwVisitor){.enter_expr = count_use, .data = uses});
  stores =
      tw_stmt_rewrite(stores, &(TwRewriter){arena, .before_expr = name_shared, .data = &namer});
  for (int i = namer.lets.count - 1; i >= 0; i--)
    stores = tw_stmt_with_body(arena, namer.lets.at[i], stores);
  return stores;
}

/* Interleaves the columns, and stores the result in pieces of `length` that are `stride` apart. */
static const TwStmt *store_columns(const HoldingRun *run, TwOrigin origin, TwExprs columns,
                                   const TwExpr *first, const TwExpr *stride, int length) {
  TwArena *arena = run->arena;
  int lanes = columns.at[0]->lanes;
  TwNetwork network = tw_network_new(arena, run->target, run->buffer->type, lanes);
  TwExprs mixed = tw_interleave(&network, columns);
  TwStmts stores = {0};
  for (int piece = 0; piece * length < columns.count * lanes; piece++) {
    int picks[TW_MOST_LANES];
    for (int i = 0; i < length; i++) {
      int place = piece * length + i, block = place / network.block;
      picks[i] = block % columns.count * lanes + block / columns.count * network.block +
                 place % network.block;
    }
    const TwExpr *start = tw_add(arena, first, tw_scale(arena, stride, piece));
    tw_append(arena, &stores,
              tw_store(arena, origin, run->buffer, tw_dense_offsets(arena, start, 0, length),
                       tw_pick_lanes(arena, mixed, picks, length), NULL));
  }
  return name_shuffles(arena, tw_block(arena, stores), origin);
}

/* Columns that fill their stride are stored as whole vectors, and others row by row. */
static const TwStmt *write_back(const HoldingRun *run, const HeldStore *head, TwExprs columns) {
  TwArena *arena = run->arena;
  const TwExpr *first = head->offsets->args.at[0], *stride = head->offsets->args.at[1];
  int lanes = head->offsets->lanes, count = columns.count;
  if (count == 1)
    return tw_store(arena, head->origin, run->buffer, TW_EXPRS(head->offsets), head->held, NULL);
  if (tw_expr_equals_int(stride, -count)) {
    TwNetwork network = tw_network_new(arena, run->target, run->buffer->type, lanes);
    for (int i = 0; i < count; i++)
      columns.at[i] = tw_reverse_lanes(&network, columns.at[i]);
    first = tw_offset(arena, first, (int64_t)-count * (lanes - 1));
    stride = tw_int(arena, count);
  }
  if (tw_expr_equals_int(stride, count) && count <= MOST_INTERLEAVED)
    return store_columns(run, head->origin, columns, first, tw_int(arena, lanes), lanes);
  TwStmts parts = {0};
  for (int done = 0, width = 0; done < count; done += width) {
    width = MAX(tw_fit_lanes(count - done, lanes), 2);
    int start = MIN(done, count - width);
    tw_append(arena, &parts,
              store_columns(run, head->origin, (TwExprs){.at = columns.at + start, .count = width},
                            tw_offset(arena, first, start), stride, width));
  }
  return tw_block(arena, parts);
}

static const TwStmt *hold_stores(HoldingRun *run, TwStmts items) {
  TwArena *arena = run->arena;
  TwRewriter rewriter = {arena, enter_to_redirect, redirect_store, redirect_load, .data = run};
  TwStmts results = {0};
  run->depth = 0;
  for (int i = 0; i < items.count; i++)
    tw_append(arena, &results, tw_stmt_rewrite(items.at[i], &rewriter));
  for (int i = 0; i < run->slots.count; i++) {
    const HeldStore *head = &run->slots.at[i];
    if (!head->held || find_neighbour(run, head, -1))
      continue;
    TwExprs columns = {0};
    int last = 0;
    for (const HeldStore *slot = head; slot; slot = find_neighbour(run, slot, 1)) {
      tw_append(arena, &columns, slot->held);
      last = MAX(last, slot->last_item);
    }
    results.at[last] = tw_sequence(arena, results.at[last], write_back(run, head, columns));
  }
  const TwStmt *result = tw_block(arena, results);
  for (int i = 0; i < run->registers.count; i++)
    result = tw_alloc(arena, run->slots.at[0].origin, run->registers.at[i], result);
  return result;
}

typedef struct {
  TwArena *arena;
  TwTensors buffers;
} ScatterSearch;

static bool find_scatters(const TwStmt *stmt, void *data) {
  ScatterSearch *search = data;
  if (is_scatter(stmt))
    tw_tensors_add(search->arena, &search->buffers, stmt->store.buffer);
  return tw_stmt_is_straight(stmt);
}

static TwStmts hold_buffer(TwFacts *facts, const TwTarget *target, const TwTensor *buffer,
                           TwStmts items) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwStmts results = {0};
  for (int first = 0, count = 0; first < items.count; first += count) {
    HoldingRun run = {facts, arena, target, .buffer = buffer};
    TwStmts taken = {.at = items.at + first, .count = items.count - first};
    count = taken.count = MAX(survey(&run, taken), 1);
    give_registers(&run);
    tw_append(arena, &results,
              run.registers.count ? hold_stores(&run, taken) : tw_block(arena, taken));
  }
  const TwStmt *block = tw_block(arena, results);
  return block->kind == TW_STMT_BLOCK ? block->block : results;
}

static const TwStmt *store_forwards(TwArena *arena, const TwTarget *target, const TwStmt *store) {
  const TwExpr *offsets = store->store.indices.at[0];
  if (offsets->op != TW_OP_RAMP || !tw_expr_equals_int(offsets->args.at[1], -1))
    return store;
  TwNetwork network = tw_network_new(arena, target, store->store.buffer->type, offsets->lanes);
  TwExprs dense = tw_dense_offsets(arena, offsets->args.at[0], 1 - offsets->lanes, offsets->lanes);
  return tw_store(arena, store->origin, store->store.buffer, dense,
                  tw_reverse_lanes(&network, store->store.value), NULL);
}

static const TwStmt *rewrite(TwFacts *facts, const TwStmt *stmt, void *target) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (stmt->kind == TW_STMT_STORE)
    return store_forwards(arena, target, stmt);
  if (stmt->kind == TW_STMT_BLOCK) {
    ScatterSearch search = {.arena = arena};
    tw_stmt_visit(stmt, &(TwVisitor){find_scatters, .data = &search});
    TwStmts items = stmt->block;
    for (int i = 0; i < search.buffers.count; i++)
      items = hold_buffer(facts, target, search.buffers.at[i], items);
    stmt = search.buffers.count ? tw_block(arena, items) : stmt;
  }
  return tw_rewrite_children(facts, stmt, rewrite, target);
}

const TwStmt *tw_store_whole_vectors(TwFacts *facts, const TwTarget *target, const TwStmt *body) {
  return rewrite(facts, body, (void *)target);
}
