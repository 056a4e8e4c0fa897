/* A search outwards from the subject. Each of its inputs on the device gets a call that writes it,
 * and its output one that reads it, and so on for those, until every loose end is in the
 * processor's memory. The shortest ways are tried first, and among them the subject itself and
 * plain copies. A load into a scratchpad that only a multiply can read is so tested as
 *
 *   load(s) -> a;  load(t) -> b;  multiply.init -> c;  multiply.update(a, b) -> c;  store(c) -> d
 *
 * and `d` is compared with what the five descriptions give, one after the other. */
#include "codegen/runner/circuit.h"

#include "codegen/runner/circuit-draft.h"
#include "core/intrinsics/description.h"
#include "core/intrinsics/init.h"

enum { LONGEST_WAY = 4, MOST_ATTEMPTS = 2000 };

/* What a text makes of its output, from the best source of test data to the worst. */
typedef enum { COPIES, COMPUTES, FILLS, KINDS_OF_TEXT } TextKind;

typedef struct {
  TwCircuitParts parts;
  int attempts_left;
} CircuitSearch;

const char *tw_impl_get_text(const TwImpl *impl, TwCallMode mode) {
  return mode == TW_CALL_BODY ? impl->body : mode == TW_CALL_UPDATE ? impl->update : impl->init;
}

bool tw_part_uses_device(const TwCircuitPart *part) {
  for (int i = 0; i < part->intrinsic->demands.count; i++)
    if (part->memories[i])
      return true;
  return false;
}

TwCircuit tw_circuit_of_one(TwArena *arena, const TwCircuitPart *subject, TwCallMode mode) {
  const TwKernel *description = subject->intrinsic->description;
  const TwStage *whole = tw_intrinsic_get_stage(subject->intrinsic);
  TwKernel *kernel = tw_clone(arena, TwKernel, description);
  const TwTensor *earlier = tw_describe_earlier(arena, whole->tensor);
  tw_append(arena, &kernel->inputs, (TwParam){.tensor = earlier});
  kernel->stages = tw_list_copy(arena, kernel->stages);
  for (int i = 0; i < kernel->stages.count; i++)
    if (kernel->stages.at[i] == whole)
      kernel->stages.at[i] = tw_describe_text(arena, whole, mode, earlier);
  TwCircuitCall call = {*subject, .mode = mode};
  TwVars vars = tw_kernel_list_vars(arena, description);
  for (int i = 0; i < vars.count; i++)
    tw_append(arena, i < description->sizes.count ? &call.sizes : &call.scalars,
              tw_var(arena, vars.at[i]));
  for (int i = 0; i < subject->intrinsic->demands.count; i++)
    tw_append(arena, &call.tensors, subject->intrinsic->demands.at[i].tensor);
  TwCircuit circuit = {.subject = call, kernel, description, whole};
  tw_append(arena, &circuit.calls, call);
  return circuit;
}

static TextKind classify(const TwCircuitPart *part, TwCallMode mode) {
  const TwStage *stage = tw_intrinsic_get_stage(part->intrinsic);
  if (mode == TW_CALL_INIT || part->intrinsic->demands.count == 1)
    return FILLS;
  return stage->reduction_axes.count == 0 && stage->value->op == TW_OP_LOAD ? COPIES : COMPUTES;
}

static bool add_call(CircuitSearch *search, TwCircuitDraft *draft, TwCircuitNode node, int anchor,
                     TwWire wire, int reach);

/* Joins a text of that kind to the wire, by its output if `writes`, and else by an input. */
static bool join_kind(CircuitSearch *search, TwCircuitDraft *draft, TwWire wire, bool writes,
                      TextKind kind, int reach) {
  static const TwCallMode modes[] = {TW_CALL_BODY, TW_CALL_UPDATE, TW_CALL_INIT};
  for (int p = 0; p < search->parts.count; p++) {
    const TwCircuitPart *part = &search->parts.at[p];
    int output = part->intrinsic->demands.count - 1;
    for (size_t m = 0; m < G_N_ELEMENTS(modes); m++) {
      if (!tw_impl_get_text(part->impl, modes[m]) || classify(part, modes[m]) != kind)
        continue;
      for (int i = writes ? output : 0; i < output + writes; i++)
        if (part->memories[i] == wire.buffer->memory &&
            add_call(search, draft, (TwCircuitNode){.call = {*part, .mode = modes[m]}}, i, wire,
                     reach))
          return true;
    }
  }
  return false;
}

/* `reach` is how many calls may lie between the wire and the processor's memory. */
static bool join(CircuitSearch *search, TwCircuitDraft *draft, TwWire wire, bool writes,
                 int reach) {
  for (int further = 0; further < reach; further++)
    if (join_kind(search, draft, wire, writes, COPIES, further) ||
        join_kind(search, draft, wire, writes, COMPUTES, further))
      return true;
  return false;
}

static bool write_somehow(CircuitSearch *search, TwCircuitDraft *draft, TwWire wire,
                          bool wants_data, int reach) {
  return reach > 0 && ((wants_data && join(search, draft, wire, true, reach)) ||
                       join_kind(search, draft, wire, true, FILLS, reach - 1) ||
                       (!wants_data && join(search, draft, wire, true, reach)));
}

/* A fill that does nothing would pass in memory that happens to hold its value already. */
static void spoil(CircuitSearch *search, TwCircuitDraft *draft, TwWire wire, int reach) {
  int first = draft->circuit.calls.count;
  join(search, draft, tw_draft_add_earlier(draft, wire), true, reach);
  for (int i = first; i < draft->circuit.calls.count; i++)
    draft->circuit.calls.at[i].is_overwritten = true;
}

/* Leaves the draft as it was if it fails. */
static bool add_call(CircuitSearch *search, TwCircuitDraft *draft, TwCircuitNode node, int anchor,
                     TwWire wire, int reach) {
  const TwCircuitPart *part = &node.call.part;
  TwCircuitDraft next = *draft;
  int last = part->intrinsic->demands.count - 1;
  node.has_inputs =
      node.call.mode != TW_CALL_INIT || !tw_init_stands_alone(part->intrinsic, part->impl);
  if (search->attempts_left-- <= 0 || !tw_draft_start_node(&next, &node, anchor, wire))
    return false;
  for (int i = 0; node.has_inputs && i < last; i++) {
    TwWire input = i == anchor ? wire : tw_draft_add_wire(&next, &node, i);
    if (i != anchor && part->memories[i] && !write_somehow(search, &next, input, true, reach))
      return false;
  }
  TwWire output = anchor == last ? wire : tw_draft_add_wire(&next, &node, last);
  TwWire earlier = {0};
  if (part->memories[last] && node.call.mode == TW_CALL_UPDATE) {
    earlier = tw_draft_add_earlier(&next, output);
    if (!write_somehow(search, &next, earlier, node.is_subject, reach))
      return false;
  }
  if (part->memories[last] && node.is_subject && classify(part, node.call.mode) == FILLS)
    spoil(search, &next, output, reach);
  if (!tw_draft_finish_node(&next, &node, earlier.value) ||
      (anchor != last && part->memories[last] && !join(search, &next, output, false, reach)))
    return false;
  *draft = next;
  return true;
}

bool tw_circuit_find(TwArena *arena, const TwCircuitPart *subject, TwCallMode mode,
                     TwCircuitParts parts, TwCircuit *circuit) {
  CircuitSearch search = {.attempts_left = MOST_ATTEMPTS};
  tw_append(arena, &search.parts, *subject);
  for (int i = 0; i < parts.count; i++)
    if (parts.at[i].memories != subject->memories)
      tw_append(arena, &search.parts, parts.at[i]);
  const TwKernel *description = subject->intrinsic->description;
  TwCircuitDraft draft = {arena, .kernel = {description->name, .where = description->where,
                                            .targets = description->targets}};
  TwCircuitNode node = {{*subject, .mode = mode}, .is_subject = true};
  if (!add_call(&search, &draft, node, -1, (TwWire){0}, LONGEST_WAY))
    return false;
  *circuit = draft.circuit;
  circuit->kernel = circuit->description = tw_clone(arena, TwKernel, &draft.kernel);
  return true;
}
