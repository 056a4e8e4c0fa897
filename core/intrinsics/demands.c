#include "core/intrinsics/demands.h"

#include "core/analysis/simplify.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

static bool check_memory(TwArena *arena, const TwOperand *view, const TwDemand *demand,
                         TwFlaw *flaw) {
  const TwMemory *memory = view->buffer->memory;
  if (!demand->memory || demand->memory == memory)
    return true;
  const char *found = memory ? memory->name : "global";
  *flaw =
      (TwFlaw){TW_DIFFERENCE_MEMORY,
               tw_arena_printf(arena, _("%s is in %s memory, but %s must be in %s"),
                               view->buffer->name, found, view->formal->name, demand->memory->name),
               tw_arena_printf(arena, "%s: %s", view->buffer->name, found),
               tw_arena_printf(arena, "%s: %s", view->formal->name, demand->memory->name),
               .formal = view->formal};
  return false;
}

static bool is_multiple(TwFacts *facts, const TwExpr *offset, int64_t factor) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *rest = tw_binary(arena, TW_OP_MOD, offset, tw_int(arena, factor));
  return tw_expr_equals_int(tw_simplify(facts, rest), 0) ||
         tw_facts_prove(facts, tw_binary(arena, TW_OP_EQ, rest, tw_int(arena, 0)));
}

/* A product of a loop's variable and a size is not affine, so each dimension is also tried alone.
 */
static bool is_aligned_offset(TwFacts *facts, const TwOperand *view, int64_t elements) {
  TwArena *arena = tw_facts_get_arena(facts);
  int last = view->origin.count - 1;
  return is_multiple(facts, tw_view_get_offset(arena, view), elements) ||
         (last > 0 && is_multiple(facts, view->origin.at[last], elements) &&
          is_multiple(facts, view->buffer->shape.at[last], elements));
}

/* Why the view may be misaligned, or NULL. */
static const char *find_misalignment(TwFacts *facts, const TwOperand *view, int align) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwTensor *buffer = view->buffer;
  int size = tw_type_size(buffer->type);
  if (align <= size)
    return NULL;
  if (buffer->kind != TW_TENSOR_SCRATCH)
    return tw_arena_printf(arena, _("%s is aligned only to %d bytes"), buffer->name, size);
  if (buffer->memory && buffer->memory->alloc && buffer->memory->align < align)
    return tw_arena_printf(arena, _("the memory %s is aligned only to %d bytes"),
                           buffer->memory->name, MAX(buffer->memory->align, size));
  if (!is_aligned_offset(facts, view, align / size))
    return tw_arena_printf(arena, _("the tile starts at element %s of %s"),
                           tw_spell(arena, tw_view_get_offset(arena, view)), buffer->name);
  return NULL;
}

bool tw_check_demand(TwFacts *facts, const TwOperand *view, const TwDemand *demand, TwFlaw *flaw) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (!check_memory(arena, view, demand, flaw))
    return false;
  const char *cause = find_misalignment(facts, view, demand->align);
  if (!cause)
    return true;
  *flaw = (TwFlaw){TW_DIFFERENCE_ALIGNMENT,
                   tw_arena_printf(arena, _("%s, but %s must be aligned to %d bytes"), cause,
                                   view->formal->name, demand->align),
                   tw_arena_printf(arena, _("%s: not proved"), view->buffer->name),
                   tw_arena_printf(arena, _("%s: %d bytes"), view->formal->name, demand->align),
                   .formal = view->formal};
  return false;
}

/* A buffer, and a copy with more alignment that takes its place. */
typedef struct {
  const TwTensor *from;
  const TwTensor *to;
} Realignment;

static const TwTensor *realign(const TwTensor *tensor, void *data) {
  const Realignment *change = data;
  return tensor == change->from ? change->to : tensor;
}

static bool find_underaligned(TwArena *arena, const TwStmt *body, Realignment *change) {
  TwStmts calls = tw_stmt_list(arena, body, TW_STMT_CALL);
  for (int c = 0; c < calls.count; c++) {
    const TwCall *call = &calls.at[c]->call;
    for (int i = 0; i < call->operands.count; i++) {
      const TwTensor *buffer = call->operands.at[i].buffer;
      int align = call->intrinsic->demands.at[i].align;
      if (align <= MAX(buffer->align, tw_type_size(buffer->type)))
        continue;
      TwTensor *aligned = tw_clone(arena, TwTensor, buffer);
      aligned->align = align;
      *change = (Realignment){buffer, aligned};
      return true;
    }
  }
  return false;
}

/* The buffers that are alive at once, in memories of limited capacity. */
typedef struct {
  const TwFunc *func;
  TwTensors alive;
  GError **error;
  bool has_failed;
} Occupancy;

static bool has_capacity(const TwStmt *stmt) {
  return stmt->kind == TW_STMT_ALLOC && stmt->alloc.buffer->memory &&
         stmt->alloc.buffer->memory->capacity > 0;
}

/* The most bytes that it can take, padding included; false if there is no such number. */
static bool measure_buffer(const TwFunc *func, const TwTensor *buffer, int64_t *bytes) {
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(func->arena, func);
  *bytes = tw_type_size(buffer->type);
  for (int d = 0; d < buffer->shape.count; d++) {
    int64_t extent;
    if (!tw_facts_upper_bound(facts, buffer->shape.at[d], &extent) ||
        __builtin_mul_overflow(*bytes, extent, bytes) || *bytes > INT64_MAX / 1024)
      return false;
  }
  int64_t align = MAX(MAX(buffer->align, buffer->memory->align), 1);
  *bytes = (*bytes + align - 1) / align * align;
  return true;
}

static bool check_capacity(Occupancy *occupancy, const TwMemory *memory) {
  TwArena *arena = occupancy->func->arena;
  int64_t total = 0;
  const char *parts = NULL;
  for (int i = 0; i < occupancy->alive.count; i++) {
    const TwTensor *buffer = occupancy->alive.at[i];
    int64_t bytes;
    if (buffer->memory != memory)
      continue;
    if (!measure_buffer(occupancy->func, buffer, &bytes))
      return tw_fail(occupancy->error, TW_ERROR_REFUSED, NULL,
                     _("%s grows with the sizes, but the memory %s has a capacity of %lld bytes; "
                       "place it inside the outer loop of a split, or bound the sizes with "
                       "`assume`"),
                     buffer->name, memory->name, (long long)memory->capacity);
    total += bytes;
    parts = tw_arena_printf(arena, "%s%s%s: %lld", parts ? parts : "", parts ? ", " : "",
                            buffer->name, (long long)bytes);
  }
  return total <= memory->capacity ||
         tw_fail(occupancy->error, TW_ERROR_REFUSED, NULL,
                 _("the memory %s has a capacity of %lld bytes, but %lld are needed at once (%s); "
                   "use smaller tiles, or place a buffer further in"),
                 memory->name, (long long)memory->capacity, (long long)total, parts);
}

static bool enter_alloc(const TwStmt *stmt, void *data) {
  Occupancy *occupancy = data;
  if (!occupancy->has_failed && has_capacity(stmt)) {
    tw_append(occupancy->func->arena, &occupancy->alive, stmt->alloc.buffer);
    occupancy->has_failed = !check_capacity(occupancy, stmt->alloc.buffer->memory);
  }
  return !occupancy->has_failed;
}

static void leave_alloc(const TwStmt *stmt, void *data) {
  Occupancy *occupancy = data;
  occupancy->alive.count -= has_capacity(stmt);
}

const TwFunc *tw_settle_demands(const TwFunc *func, GError **error) {
  const TwStmt *body = func->body;
  for (Realignment change; find_underaligned(func->arena, body, &change);)
    body = tw_stmt_map_tensors(func->arena, body, realign, &change);
  Occupancy occupancy = {func, .error = error};
  tw_stmt_visit(body, &(TwVisitor){enter_alloc, leave_alloc, .data = &occupancy});
  return occupancy.has_failed ? NULL : tw_func_with_body(func->arena, func, body);
}
