/* A run is a series of stores to one buffer, of vectors that are either the same or apart, and of
 * which each reads the buffer only to add to itself. Those of different vectors can change places.
 */
#include "core/passes/backend/merge-updates.h"

#include "core/analysis/linear.h"
#include "core/passes/backend/value-ranges.h"
#include "core/passes/backend/vector-access.h"

enum { MOST_TERMS = 16, LONGEST_RUN = 64 /* stores, once merged */ };

typedef struct {
  int item;
  int64_t place; /* from the first of the run */
  int terms;
} MergedStore;

typedef struct {
  TwArena *arena;
  TwStmts items;
  TW_LIST(MergedStore) run;
} UpdateMerger;

static bool reads(const TwExpr *expr, const TwTensor *buffer) {
  for (int i = 0; i < expr->args.count; i++)
    if (reads(expr->args.at[i], buffer))
      return true;
  return expr->op == TW_OP_EXTERN || (expr->op == TW_OP_LOAD && expr->tensor == buffer);
}

/* What the store adds to its target; NULL if it is no such store. */
static const TwExpr *find_term(TwArena *arena, const TwStmt *store) {
  const TwExpr *value = store->store.value;
  return value->op == TW_OP_ADD &&
                 tw_expr_equal(value->args.at[0], tw_store_get_target(arena, store))
             ? value->args.at[1]
             : NULL;
}

static bool can_be_in_run(TwArena *arena, const TwStmt *stmt) {
  if (stmt->kind != TW_STMT_STORE || !tw_is_integer_data(stmt->store.value))
    return false;
  const TwExpr *offset = stmt->store.indices.at[0];
  const TwExpr *term = find_term(arena, stmt);
  return tw_is_dense(offset) && !reads(offset, stmt->store.buffer) &&
         !reads(term ? term : stmt->store.value, stmt->store.buffer);
}

static bool find_place(const UpdateMerger *merger, const TwStmt *store, int64_t *place) {
  const TwStmt *first = merger->items.at[merger->run.at[0].item];
  const TwExpr *offset = store->store.indices.at[0];
  const TwExpr *start = first->store.indices.at[0];
  return first->store.buffer == store->store.buffer && start->lanes == offset->lanes &&
         tw_linear_difference(merger->arena, offset->args.at[0], start->args.at[0], place) &&
         *place % offset->lanes == 0;
}

static void add_store(UpdateMerger *merger, const TwStmt *store) {
  TwArena *arena = merger->arena;
  int64_t place = 0;
  if (merger->run.count > LONGEST_RUN ||
      (merger->run.count && !find_place(merger, store, &place))) {
    merger->run.count = 0;
    place = 0;
  }
  int last = merger->run.count - 1;
  while (last >= 0 && merger->run.at[last].place != place)
    last--;
  const TwExpr *term = find_term(arena, store);
  if (last < 0 || !term || merger->run.at[last].terms == MOST_TERMS) {
    tw_append(arena, &merger->run, (MergedStore){merger->items.count, place, term != NULL});
    tw_append(arena, &merger->items, store);
    return;
  }
  MergedStore *merged = &merger->run.at[last];
  const TwExpr *before = merger->items.at[merged->item]->store.value;
  bool is_zero = before->op == TW_OP_BROADCAST && tw_expr_equals_int(before->args.at[0], 0);
  merger->items.at[merged->item] =
      tw_store(arena, store->origin, store->store.buffer, store->store.indices,
               is_zero ? term : tw_binary(arena, TW_OP_ADD, before, term), NULL);
  merged->terms++;
}

const TwStmt *tw_merge_updates(TwArena *arena, const TwStmt *block) {
  UpdateMerger merger = {.arena = arena};
  for (int i = 0; i < block->block.count; i++) {
    const TwStmt *item = block->block.at[i];
    if (can_be_in_run(arena, item)) {
      add_store(&merger, item);
    } else {
      merger.run.count = 0;
      tw_append(arena, &merger.items, item);
    }
  }
  return merger.items.count == block->block.count ? block : tw_block(arena, merger.items);
}
