/* An element is live from its last write to a read of it in the same life of its buffer. No other
 * buffer may write its bytes in that time, nor in the call that makes the read. In
 *
 *   alloc P at 0:  alloc Q at 0:  { P[i] = …;  Q[i] = …;  … = P[i] }
 *
 * the write of Q is between the two accesses to P. Iterations of a parallel loop have no order, so
 * there it is a fault for both to use a byte at all. Calls count here as if they finished at once;
 * waits.c shows that they may be taken so. */
#include "core/proof/layouts.h"

#include <isl/ilp.h>

static const int64_t UNBOUNDED = INT64_MAX / 4;

static bool is_laid_out(const TwProvedLife *life) {
  return life && life->buffer->memory && life->buffer->memory->capacity > 0;
}

bool tw_lives_may_overlap(const TwProvedLife *a, const TwProvedLife *b) {
  return is_laid_out(a) && is_laid_out(b) && a->buffer->memory == b->buffer->memory &&
         a->offset < b->offset + b->most_bytes && b->offset < a->offset + a->most_bytes;
}

/* The first byte of an element, in the memory. */
static const TwExpr *locate(TwArena *arena, const TwProvedLife *life, TwExprs indices) {
  const TwExpr *position = tw_int(arena, 0);
  for (int i = 0; i < indices.count; i++)
    position = tw_add(arena, tw_mul(arena, position, life->buffer->shape.at[i]), indices.at[i]);
  return tw_offset(arena, tw_scale(arena, position, tw_type_size(life->buffer->type)),
                   life->offset);
}

static const TwExpr *locate_end(TwArena *arena, const TwProvedLife *life) {
  const TwExpr *bytes = tw_int(arena, tw_type_size(life->buffer->type));
  for (int i = 0; i < life->buffer->shape.count; i++)
    bytes = tw_mul(arena, bytes, life->buffer->shape.at[i]);
  return tw_offset(arena, bytes, life->offset);
}

static const TwExpr *starts_before_end(TwArena *arena, const TwInstant *a, const TwInstant *b) {
  const TwProvedEvent *first = a->event, *second = b->event;
  const TwExpr *start = locate(arena, first->life, tw_instant_get_all(arena, a, first->indices));
  const TwExpr *last = locate(arena, second->life, tw_instant_get_all(arena, b, second->indices));
  return tw_binary(arena, TW_OP_LT, start,
                   tw_offset(arena, last, tw_type_size(second->tensor->type)));
}

const TwExpr *tw_instants_overlap(TwArena *arena, const TwInstant *a, const TwInstant *b) {
  return tw_and(arena, starts_before_end(arena, a, b), starts_before_end(arena, b, a));
}

static int64_t find_most_bytes(TwCaseSet sizes, const TwTensor *buffer) {
  int64_t bytes = tw_type_size(buffer->type);
  for (int i = 0; i < buffer->shape.count; i++) {
    int64_t extent;
    if (!tw_expr_evaluate(buffer->shape.at[i], sizes.affine.fixed, &extent)) {
      isl_set *values = isl_map_range(
          tw_affine_map(&sizes.affine, isl_set_copy(sizes.points), TW_EXPRS(buffer->shape.at[i])));
      g_autoptr(isl_val) most = isl_set_dim_max_val(isl_set_project_out_all_params(values), 0);
      bool is_bounded =
          isl_val_is_int(most) == isl_bool_true && isl_val_cmp_si(most, UNBOUNDED) < 0;
      extent = is_bounded ? isl_val_get_num_si(most) : UNBOUNDED;
    }
    if (__builtin_mul_overflow(bytes, extent, &bytes) || bytes > UNBOUNDED)
      bytes = UNBOUNDED;
  }
  return bytes;
}

static void check_place(TwInquiry *inquiry, TwProvedLife *life) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwTensor *buffer = life->buffer;
  const TwMemory *memory = buffer->memory;
  life->most_bytes = find_most_bytes(inquiry->sizes, buffer);
  int align = MAX(MAX(buffer->align, memory->align), tw_type_size(buffer->type));
  if (life->offset % align != 0)
    tw_inquiry_reject_event(inquiry, life->start,
                            tw_arena_printf(arena, _("%s is not aligned to %d bytes in %s."),
                                            buffer->name, align, memory->name));
  if (life->offset >= 0 && life->offset + life->most_bytes <= memory->capacity)
    return;
  TwInstant start = tw_instant_new(arena, life->start);
  TwCaseSet cases = tw_inquiry_begin(inquiry, arena, &start);
  if (life->offset >= 0)
    cases = tw_cases_narrow(cases, tw_binary(arena, TW_OP_GT, locate_end(arena, life),
                                             tw_int(arena, memory->capacity)));
  tw_inquiry_reject(inquiry, cases, &start, _("%s does not lie within the capacity of %s."),
                    buffer->name, memory->name);
}

static TwProvedEvents list_writes(const TwInquiry *inquiry, TwArena *arena,
                                  const TwProvedLife *life) {
  TwProvedEvents writes = {0}, all = inquiry->log.accesses;
  for (int i = 0; i < all.count; i++)
    if (all.at[i]->life == life && all.at[i]->writes)
      tw_append(arena, &writes, all.at[i]);
  return writes;
}

/* Of cases with both instants. Addresses in bytes make hard sets, so they come last. */
static void reject_overlap(TwInquiry *inquiry, TwCaseSet cases, const TwInstant *access,
                           const TwInstant *write) {
  const TwTensor *buffer = access->event->tensor;
  if (!tw_cases_are_over(cases))
    tw_inquiry_reject(
        inquiry, tw_cases_narrow(cases, tw_instants_overlap(cases.affine.arena, access, write)),
        access, _("%s is written over %s in %s while that is still needed."),
        write->event->tensor->name, buffer->name, buffer->memory->name);
}

/* How many loops the two share if they may run at once, or -1. */
static int find_concurrency(const TwProvedEvent *access, const TwProvedEvent *write) {
  int common = tw_events_count_common_loops(access, write);
  for (int i = MIN(access->life->start->depth, write->life->start->depth); i < common; i++)
    if (tw_loop_marks[tw_event_get_loop(access, i)->loop->loop.mark].is_concurrent)
      return i;
  return access->order == write->order && access->is_operand ? common : -1;
}

static void check_concurrent(TwInquiry *inquiry, const TwProvedEvent *event,
                             const TwProvedLife *other) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwProvedEvents writes = list_writes(inquiry, arena, other);
  for (int i = 0; i < writes.count; i++) {
    int loops = find_concurrency(event, writes.at[i]);
    if (loops < 0)
      continue;
    TwInstant access = tw_instant_new(arena, event);
    TwInstant write = tw_instant_beside(arena, writes.at[i], &access, loops);
    reject_overlap(inquiry, tw_cases_add(tw_inquiry_begin(inquiry, arena, &access), &write),
                   &access, &write);
  }
}

/* `source` writes the element that is read, and `intruder` comes between the two. */
static void check_intruder(TwInquiry *inquiry, TwArena *arena, const TwInstant *source,
                           const TwInstant *intruder, const TwInstant *read) {
  TwCaseSet open = tw_cases_add(tw_inquiry_begin(inquiry, arena, read), source);
  open = tw_cases_add(tw_cases_narrow(open, tw_instants_meet(arena, source, read)), intruder);
  TwInstants again =
      tw_list_between(arena, list_writes(inquiry, arena, read->event->life), intruder, read);
  for (int i = 0; i < again.count && !tw_cases_are_over(open); i++)
    open = tw_cases_remove(open, tw_cases_narrow(tw_cases_add(open, &again.at[i]),
                                                 tw_instants_meet(arena, &again.at[i], read)));
  reject_overlap(inquiry, open, read, intruder);
}

static void check_read(TwInquiry *inquiry, const TwProvedEvent *event, const TwProvedLife *other) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwInstant read = tw_instant_new(arena, event);
  TwProvedEvents intruding = list_writes(inquiry, arena, other);
  TwInstants sources = tw_inquiry_list_earlier(
      inquiry, arena, list_writes(inquiry, arena, event->life), &read, event->life);
  for (int i = 0; i < sources.count; i++) {
    TwInstants intruders = tw_list_between(arena, intruding, &sources.at[i], &read);
    for (int j = 0; j < intruders.count && tw_inquiry_goes_on(inquiry); j++)
      check_intruder(inquiry, arena, &sources.at[i], &intruders.at[j], &read);
  }
}

void tw_check_layouts(TwInquiry *inquiry) {
  const TwEventLog *log = &inquiry->log;
  /* A counterexample narrows the sizes, among which the later buffers are then measured. */
  for (int i = 0; i < log->lives.count; i++)
    if (is_laid_out(log->lives.at[i]) && tw_inquiry_goes_on(inquiry))
      check_place(inquiry, log->lives.at[i]);
  for (int i = 0; i < log->accesses.count; i++) {
    const TwProvedEvent *access = log->accesses.at[i];
    for (int j = 0; j < log->lives.count; j++) {
      const TwProvedLife *other = log->lives.at[j];
      if (other == access->life || !tw_lives_may_overlap(access->life, other))
        continue;
      check_concurrent(inquiry, access, other);
      if (access->reads)
        check_read(inquiry, access, other);
    }
  }
}
