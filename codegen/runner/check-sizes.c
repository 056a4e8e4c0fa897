#include "codegen/runner/check-sizes.h"

#include "core/analysis/facts.h"
#include "core/device/touches.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"

#include <math.h>

static const double sweep_points = 6000, tiny_points = 64, most_long_stores = 4e7;
/* On a busy machine, threads that meet wait for each other's turn on a processor. */
static const double stores_per_parallel_loop = 4e4;

static double evaluate(const TwExpr *expr, TwBindings known, double otherwise) {
  int64_t value;
  return tw_expr_evaluate(expr, known, &value) ? (double)value : otherwise;
}

/* Each loop is taken to repeat its middle iteration. */
static double count_stores(TwArena *arena, const TwStmt *stmt, TwBindings known) {
  double count = 0;
  int64_t value;
  if (!stmt)
    return 0;
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
    for (int i = 0; i < stmt->block.count; i++)
      count += count_stores(arena, stmt->block.at[i], known);
    return count;
  case TW_STMT_FOR: {
    double begin = evaluate(stmt->loop.begin, known, 0);
    double end = evaluate(stmt->loop.end, known, begin + (double)MAX(stmt->loop.bound, 1));
    tw_append(arena, &known, (TwBinding){stmt->loop.var, (int64_t)((begin + end - 1) / 2)});
    return (stmt->loop.mark == TW_LOOP_PARALLEL ? stores_per_parallel_loop : 0) +
           fmax(end - begin, 0) * fmax(count_stores(arena, stmt->body, known), 1);
  }
  case TW_STMT_IF:
    return fmax(count_stores(arena, stmt->body, known),
                count_stores(arena, stmt->branch.otherwise, known));
  case TW_STMT_LET:
    if (tw_expr_evaluate(tw_let_guess_value(arena, stmt), known, &value))
      tw_append(arena, &known, (TwBinding){stmt->let.var, value});
    return count_stores(arena, stmt->body, known);
  case TW_STMT_ALLOC: return count_stores(arena, stmt->body, known);
  case TW_STMT_CALL:
    count = 1;
    for (int i = 0; i < stmt->call.sizes.count; i++)
      count *= fmax(evaluate(stmt->call.sizes.at[i], known, 1), 1);
    return count;
  default: return 1;
  }
}

double tw_func_count_stores(const TwFunc *func, TwBindings sizes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  return count_stores(arena, func->body, tw_list_copy(arena, sizes));
}

/* Size number `chosen` has `value`, and the others at most `rest`. */
static TwBindings make_sizes(TwArena *arena, const TwFunc *func, int chosen, int value, int rest) {
  TwBindings sizes = tw_list_copy(arena, func->kernel->samples);
  for (int i = 0; i < sizes.count; i++)
    sizes.at[i].value = i == chosen ? value : rest;
  return sizes;
}

static void offer(TwArena *arena, TwSizeSets *sets, const TwFunc *func, TwBindings sizes, int kept,
                  double most_points) {
  if (tw_fit_sizes(func->kernel, func, sizes, kept, most_points) &&
      tw_func_count_stores(func, sizes) <= most_long_stores)
    tw_size_sets_add(arena, sets, sizes);
}

TwSizeSets tw_list_sweep_sizes(TwArena *arena, const TwFunc *func) {
  TwSizeSets sets = {0};
  int count = func->kernel->sizes.count;
  if (count == 0)
    return sets;
  offer(arena, &sets, func, make_sizes(arena, func, -1, 0, 1023), -1, sweep_points);
  for (int i = 0; count > 1 && i < count; i++)
    offer(arena, &sets, func, make_sizes(arena, func, i, 127, 15), i, sweep_points);
  offer(arena, &sets, func, make_sizes(arena, func, -1, 0, 31), -1, tiny_points);
  return sets;
}

/* The constant extents of the buffers on the device. */
static TwExprs list_device_tiles(TwArena *arena, const TwFunc *func) {
  TwStmts allocs = tw_stmt_list(arena, func->body, TW_STMT_ALLOC);
  TwExprs tiles = {0};
  for (int i = 0; i < allocs.count; i++) {
    const TwTensor *buffer = allocs.at[i]->alloc.buffer;
    for (int d = buffer->depth > 0; tw_buffer_is_on_device(buffer) && d < buffer->shape.count; d++)
      if (buffer->shape.at[d]->op == TW_OP_CONST && tw_exprs_find(tiles, buffer->shape.at[d]) < 0)
        tw_append(arena, &tiles, buffer->shape.at[d]);
  }
  return tiles;
}

void tw_add_filling_sizes(TwArena *arena, TwSizeSets *sets, const TwFunc *func) {
  enum { MANY_TILES = 5 };
  if (!tw_func_uses_device(func) || func->kernel->sizes.count == 0)
    return;
  TwExprs tiles = list_device_tiles(arena, func);
  int largest = 1;
  for (int i = 0; i < tiles.count; i++) {
    int tile = (int)MIN(tiles.at[i]->value.i, G_MAXINT / MANY_TILES);
    offer(arena, sets, func, make_sizes(arena, func, -1, 0, tile), -1, INFINITY);
    largest = MAX(largest, tile);
  }
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, func);
  TwBindings fullest = make_sizes(arena, func, -1, 0, largest);
  for (int i = 0; i < fullest.count; i++) {
    TwBindings sizes = make_sizes(arena, func, i, MANY_TILES * largest, largest);
    int64_t bound = 0;
    if (tw_facts_upper_bound(facts, tw_var(arena, sizes.at[i].var), &bound) && bound <= G_MAXINT)
      sizes.at[i].value = fullest.at[i].value = bound;
    offer(arena, sets, func, sizes, i, INFINITY);
  }
  offer(arena, sets, func, fullest, -1, INFINITY);
}

TwSizeSets tw_list_long_sizes(TwArena *arena, const TwFunc *func, double effort) {
  TwSizeSets sets = {0};
  for (int i = 0; i < func->kernel->sizes.count; i++) {
    offer(arena, &sets, func, make_sizes(arena, func, i, 4351, 3), i, 1e5);
    TwBindings longest = make_sizes(arena, func, i, 66047, 1);
    if (tw_kernel_count_work(func->kernel, longest) <= effort * 3e6)
      offer(arena, &sets, func, longest, i, INFINITY);
  }
  return sets;
}
