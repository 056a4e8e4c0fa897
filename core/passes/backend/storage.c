/* The smallest buffers get the stack. The others get slots, which they share where their lives do
 * not overlap. A life runs from the first use to the last, through the whole of each loop between
 * the allocation and a use. */
#include "core/analysis/scoped.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"

#include <stdlib.h>

typedef struct {
  int first;
  int last;
} Span;

typedef struct {
  const TwTensor *buffer;
  int order;
  int loop_depth;
  bool is_private;
  int64_t stack_bytes; /* G_MAXINT64 if it cannot be on the stack */
  const Span *first;   /* the statements or loops in which it is first and last used */
  const Span *last;
  TwStorage storage;
  int slot;
} Life;
typedef TW_LIST(Life *) Lives;

typedef struct {
  TwArena *arena;
  const TwTarget *target;
  const TwFunc *func;
  Lives lives;      /* in the order of their statements */
  GHashTable *open; /* buffer to Life */
  GPtrArray *loops; /* of Span */
  Span *now;
  int clock;
  int parallel_depth;
  int next_life;
} StoragePlanner;

const TwMemory *tw_buffer_get_pool(const TwTensor *buffer) {
  return buffer->memory && buffer->memory->alloc ? buffer->memory : NULL;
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

static void use(StoragePlanner *planner, const TwTensor *buffer) {
  Life *life = g_hash_table_lookup(planner->open, buffer);
  if (!life)
    return;
  bool is_in_loop = (int)planner->loops->len > life->loop_depth;
  life->last = is_in_loop ? planner->loops->pdata[life->loop_depth] : planner->now;
  life->first = life->first ? life->first : life->last;
}

static bool enter_expr(const TwExpr *expr, void *planner) {
  if (expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS)
    use(planner, expr->tensor);
  return true;
}

static bool enter_stmt(const TwStmt *stmt, void *data) {
  StoragePlanner *planner = data;
  planner->now = tw_new(planner->arena, Span);
  planner->now->first = planner->now->last = ++planner->clock;
  planner->parallel_depth += tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL);
  if (stmt->kind == TW_STMT_FOR)
    g_ptr_array_add(planner->loops, planner->now);
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH)
    use(planner, stmt->store.buffer);
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++)
    use(planner, stmt->call.operands.at[i].buffer);
  if (stmt->kind != TW_STMT_ALLOC)
    return true;
  Life *life = tw_new(planner->arena, Life);
  *life = (Life){.buffer = stmt->alloc.buffer,
                 .order = planner->lives.count,
                 .loop_depth = (int)planner->loops->len,
                 .is_private = planner->parallel_depth > 0,
                 .stack_bytes = count_stack_bytes(stmt->alloc.buffer, planner->target)};
  tw_append(planner->arena, &planner->lives, life);
  g_hash_table_insert(planner->open, (void *)life->buffer, life);
  return true;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  StoragePlanner *planner = data;
  planner->parallel_depth -= tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL);
  if (stmt->kind == TW_STMT_FOR) {
    Span *loop = g_ptr_array_steal_index(planner->loops, planner->loops->len - 1);
    loop->last = planner->clock;
  } else if (stmt->kind == TW_STMT_ALLOC) {
    Life *life = g_hash_table_lookup(planner->open, stmt->alloc.buffer);
    if (!life->first)
      use(planner, life->buffer);
    g_hash_table_remove(planner->open, life->buffer);
  }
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
  return a->first->first == b->first->first ? a->order - b->order
                                            : a->first->first - b->first->first;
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
  return tenant->last->last < life->first->first && tenant->is_private == life->is_private &&
         tw_buffer_get_pool(tenant->buffer) == tw_buffer_get_pool(life->buffer);
}

static void fill_slots(TwArena *arena, Lives lives) {
  qsort(lives.at, lives.count, sizeof *lives.at, compare_births);
  Lives tenants = {0};
  for (int i = 0; i < lives.count; i++) {
    Life *life = lives.at[i];
    if (life->storage == TW_STORAGE_STACK)
      continue;
    g_assert(life->first->first <= life->last->last);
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

const TwFunc *tw_plan_storage(TwArena *arena, const TwFunc *func, const TwTarget *target,
                              GError **error) {
  g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) loops = g_ptr_array_new();
  StoragePlanner planner = {
      .arena = arena, .target = target, .func = func, .open = open, .loops = loops};
  const TwStmt *body =
      tw_stmt_rewrite(func->body, &(TwRewriter){arena, keep_outer_parallel, .data = &planner});
  tw_stmt_visit(body, &(TwVisitor){enter_stmt, leave_stmt, enter_expr, .data = &planner});
  g_assert(loops->len == 0 && g_hash_table_size(open) == 0); /* every life has ended */
  if (planner.lives.count > 0) {
    fill_stack(tw_list_copy(arena, planner.lives));
    fill_slots(arena, tw_list_copy(arena, planner.lives));
    body = tw_stmt_rewrite(body, &(TwRewriter){arena, apply_plan, .data = &planner});
  }
  return tw_func_with_body(arena, planner.func, body);
}
