/* The smallest buffers get the stack. The others get slots, which they share where their lives do
 * not overlap. Those that lowering has laid out in a memory's pool are all in one slot of it. */
#include "core/analysis/scoped.h"
#include "core/device/layout.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"

#include <stdlib.h>

typedef struct {
  const TwTensor *buffer;
  int order;
  int first;
  int last;
  bool is_private;
  int64_t stack_bytes; /* G_MAXINT64 if it cannot be on the stack */
  TwStorage storage;
  int slot;
} Life;
typedef TW_LIST(Life *) Lives;

typedef struct {
  TwArena *arena;
  const TwFunc *func;
  Lives lives; /* in the order of their statements */
  int next_life;
} StoragePlanner;

const TwMemory *tw_buffer_get_pool(const TwTensor *buffer) {
  return tw_memory_has_pool(buffer->memory) ? buffer->memory : NULL;
}

int tw_buffer_get_align(const TwTensor *buffer) {
  int asked = MAX(buffer->align, buffer->memory ? buffer->memory->align : 0);
  return MAX(asked, tw_type_size(buffer->type));
}

static int64_t count_stack_bytes(const TwTensor *buffer, const TwTarget *target) {
  int align = tw_buffer_get_align(buffer);
  int64_t bytes = tw_type_size(buffer->type);
  /* C99 has no way to align an array. */
  if (tw_buffer_get_pool(buffer) || (target->vector_bytes == 0 && align > bytes))
    return G_MAXINT64;
  for (int i = 0; i < buffer->shape.count; i++) {
    int64_t extent = 0;
    if (!tw_expr_evaluate(buffer->shape.at[i], (TwBindings){0}, &extent) ||
        __builtin_mul_overflow(bytes, extent, &bytes) || bytes > TW_STACK_BUDGET)
      return G_MAXINT64;
  }
  return bytes + MAX(align, MIN(bytes, target->vector_bytes));
}

static int compare_sizes(const void *first, const void *second) {
  const Life *a = *(Life *const *)first;
  const Life *b = *(Life *const *)second;
  if (a->stack_bytes == b->stack_bytes)
    return a->order - b->order;
  return a->stack_bytes < b->stack_bytes ? -1 : 1;
}

static int compare_births(const void *first, const void *second) {
  const Life *a = *(Life *const *)first;
  const Life *b = *(Life *const *)second;
  return a->first == b->first ? a->order - b->order : a->first - b->first;
}

/* Buffers in different blocks all count, because a compiler need not overlap them. */
static void fill_stack(Lives lives) {
  qsort(lives.at, lives.count, sizeof *lives.at, compare_sizes);
  int64_t room = TW_STACK_BUDGET;
  for (int i = 0; i < lives.count; i++) {
    Life *life = lives.at[i];
    life->storage = life->stack_bytes <= room ? TW_STORAGE_STACK : TW_STORAGE_WORKSPACE;
    room -= life->storage == TW_STORAGE_STACK ? life->stack_bytes : 0;
  }
}

static bool can_follow(const Life *tenant, const Life *life) {
  return (tenant->last < life->first || tw_buffer_is_laid_out(life->buffer)) &&
         tenant->is_private == life->is_private &&
         tw_buffer_get_pool(tenant->buffer) == tw_buffer_get_pool(life->buffer);
}

static void fill_slots(TwArena *arena, Lives lives) {
  qsort(lives.at, lives.count, sizeof *lives.at, compare_births);
  Lives tenants = {0};
  for (int i = 0; i < lives.count; i++) {
    Life *life = lives.at[i];
    if (life->storage == TW_STORAGE_STACK)
      continue;
    g_assert(life->first <= life->last);
    life->slot = tenants.count;
    for (int slot = tenants.count - 1; slot >= 0; slot--) {
      if (can_follow(tenants.at[slot], life)) {
        life->slot = slot;
        if (tenants.at[slot]->buffer == life->buffer)
          break;
      }
    }
    if (life->slot == tenants.count)
      tw_append(arena, &tenants, life);
    tenants.at[life->slot] = life;
  }
}

/* Meets the statements in the order in which the visit did. */
static const TwStmt *apply_plan(const TwStmt *stmt, void *data) {
  StoragePlanner *planner = data;
  if (stmt->kind != TW_STMT_ALLOC)
    return NULL;
  const Life *life = planner->lives.at[planner->next_life++];
  g_assert(life->buffer == stmt->alloc.buffer && life->storage != TW_STORAGE_UNPLANNED);
  TwStmt *planned = tw_clone(planner->arena, TwStmt, stmt);
  planned->alloc.storage = life->storage;
  planned->alloc.slot = life->slot;
  planned->body =
      tw_stmt_rewrite(stmt->body, &(TwRewriter){planner->arena, apply_plan, .data = planner});
  return planned;
}

static const TwStmt *make_serial(const TwStmt *stmt, void *data) {
  StoragePlanner *planner = data;
  TwArena *arena = planner->arena;
  if (!tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL))
    return stmt;
  planner->func = tw_func_add_note(
      arena, planner->func,
      tw_arena_printf(arena, _("%s is inside another parallel loop, so one thread runs it"),
                      tw_loop_get_name(arena, stmt)));
  return tw_loop_make_serial(arena, stmt);
}

static const TwStmt *keep_outer_parallel(const TwStmt *stmt, void *data) {
  StoragePlanner *planner = data;
  if (!tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL))
    return NULL;
  TwRewriter rewriter = {planner->arena, .after_stmt = make_serial, .data = planner};
  return tw_stmt_with_body(planner->arena, stmt, tw_stmt_rewrite(stmt->body, &rewriter));
}

/* A plugin's pass may have moved or enlarged a buffer. Waits were placed for the first layout. */
static const TwFunc *renew_layout(TwArena *arena, const TwFunc *func, GError **error) {
  if (tw_stmt_list(arena, func->body, TW_STMT_WAIT).count == 0)
    return tw_lay_out_memories(arena, func, error);
  tw_fail(error, TW_ERROR_PASS, NULL,
          _("an earlier pass has changed the size or the life of a buffer in %s, so the layout of "
            "its memory no longer holds"),
          func->name);
  return NULL;
}

const TwFunc *tw_plan_storage(TwArena *arena, const TwFunc *func, const TwTarget *target,
                              GError **error) {
  StoragePlanner planner = {.arena = arena, .func = func};
  const TwStmt *body =
      tw_stmt_rewrite(func->body, &(TwRewriter){arena, keep_outer_parallel, .data = &planner});
  func = tw_func_with_body(arena, planner.func, body);
  TwLives lives = tw_list_lives(arena, body, TW_USE_AT_ONCE);
  if (lives.count == 0)
    return func;
  if (!tw_layout_holds(arena, func, lives) && !(func = renew_layout(arena, func, error)))
    return NULL;
  for (const TwLife *life = lives.at; life < lives.at + lives.count; life++) {
    const TwTensor *buffer = life->alloc->alloc.buffer;
    Life planned = {buffer,           planner.lives.count,
                    life->first,      life->is_queued ? life->end : life->last,
                    life->is_private, .stack_bytes = count_stack_bytes(buffer, target)};
    tw_append(arena, &planner.lives, tw_clone(arena, Life, &planned));
  }
  fill_stack(tw_list_copy(arena, planner.lives));
  fill_slots(arena, tw_list_copy(arena, planner.lives));
  body = tw_stmt_rewrite(func->body, &(TwRewriter){arena, apply_plan, .data = &planner});
  return tw_func_with_body(arena, func, body);
}
