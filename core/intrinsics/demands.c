#include "core/intrinsics/demands.h"

#include "core/analysis/simplify.h"
#include "core/intrinsics/description.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"

static bool check_memory(TwArena *arena, const TwOperand *view, const TwDemand *demand,
                         TwFlaw *flaw) {
  const TwMemory *memory = view->buffer->memory;
  if (demand->memory ? demand->memory == memory : !(demand->is_global && tw_is_device(memory)))
    return true;
  const char *wanted = demand->memory ? demand->memory->name : "global";
  const char *found = memory ? memory->name : "global";
  *flaw = (TwFlaw){TW_DIFFERENCE_MEMORY,
                   tw_arena_printf(arena, _("%s is in %s memory, but %s must be in %s"),
                                   view->buffer->name, found, view->formal->name, wanted),
                   tw_arena_printf(arena, "%s: %s", view->buffer->name, found),
                   tw_arena_printf(arena, "%s: %s", view->formal->name, wanted),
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
  if (tw_memory_has_pool(buffer->memory) && buffer->memory->align < align)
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
      int align = tw_call_get_demand(call, i)->align;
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

const TwFunc *tw_settle_demands(const TwFunc *func) {
  const TwStmt *body = func->body;
  for (Realignment change; find_underaligned(func->arena, body, &change);)
    body = tw_stmt_map_tensors(func->arena, body, realign, &change);
  return tw_func_with_body(func->arena, func, body);
}
