#include "codegen/runner/verify.h"

#include "codegen/runner/unheeded.h"
#include "codegen/runner/verify-suspects.h"
#include "core/device/touches.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"

/* Each call of a circuit takes part in the tests of the others too. */
static const double circuit_effort = 0.25;

struct TwVerification {
  TwArena *arena;
  TwTarget target;
  TwVerdicts verdicts;         /* before any call */
  TwCircuitParts parts;        /* those that the callers use come first */
  int used_count;              /* of those */
  TW_LIST(TwSubject) subjects; /* in the order of the intrinsics */
  TwChild *child;              /* NULL if there are none */
};

static const TwImpl *pick_impl(const TwIntrinsic *intrinsic, const TwTarget *target) {
  const TwImpl *best = NULL;
  for (int i = 0; i < intrinsic->impls.count; i++) {
    int rank = tw_target_rank(target, intrinsic->impls.at[i].target);
    if (rank >= 0 && (!best || rank < tw_target_rank(target, best->target)))
      best = &intrinsic->impls.at[i];
  }
  return best;
}

/* With the memories of the call's operands. With no call, those that it names, if it is new. */
static void add_part(TwVerification *self, const TwIntrinsic *intrinsic, const TwCall *call) {
  int count = intrinsic->demands.count;
  const TwMemory **memories = tw_new_array(self->arena, const TwMemory *, count);
  for (int i = 0; i < count; i++) {
    const TwMemory *memory =
        call ? call->operands.at[i].buffer->memory : intrinsic->demands.at[i].memory;
    memories[i] = tw_is_device(memory) ? memory : NULL;
  }
  for (int i = 0; i < self->parts.count; i++)
    if (self->parts.at[i].intrinsic == intrinsic &&
        (!call || memcmp(self->parts.at[i].memories, memories, count * sizeof *memories) == 0))
      return;
  TwCircuitPart part = {intrinsic, pick_impl(intrinsic, &self->target), memories};
  if (part.impl)
    tw_append(self->arena, &self->parts, part);
}

static void list_parts(TwVerification *self, const TwVerifyRequest *request) {
  for (int f = 0; f < request->callers.count; f++) {
    TwStmts calls = tw_stmt_list(self->arena, request->callers.at[f]->body, TW_STMT_CALL);
    for (int i = 0; i < calls.count; i++) {
      const TwCall *call = &calls.at[i]->call;
      if (call->operands.count == call->intrinsic->demands.count)
        add_part(self, call->intrinsic, call);
    }
  }
  for (int i = 0; i < request->intrinsics.count; i++)
    add_part(self, request->intrinsics.at[i], NULL);
  self->used_count = self->parts.count;
  for (int i = 0; request->program && i < request->program->intrinsics.count; i++)
    if (!request->program->intrinsics.at[i]->is_builtin)
      add_part(self, request->program->intrinsics.at[i], NULL);
}

static void note_helpers(TwArena *arena, TwVerdict *verdict, const TwCircuit *circuit) {
  for (int i = 0; i < circuit->calls.count; i++) {
    const TwIntrinsic *helper = circuit->calls.at[i].part.intrinsic;
    if (helper != verdict->intrinsic &&
        !tw_strings_contain(verdict->helpers, helper->description->name))
      tw_append(arena, &verdict->helpers, helper->description->name);
  }
}

/* An intrinsic that no kernel uses is brought in only where nothing else will do. */
static bool add_subject(TwVerification *self, const TwCircuitPart *part, TwCallMode mode,
                        TwVerdict *verdict, GError **error) {
  TwArena *arena = self->arena;
  TwCircuitParts used = {.at = self->parts.at, .count = self->used_count};
  TwCircuit circuit = tw_circuit_of_one(arena, part, mode);
  TwSubject subject = {0};
  if ((!tw_part_uses_device(part) || tw_circuit_find(arena, part, mode, used, &circuit) ||
       tw_circuit_find(arena, part, mode, self->parts, &circuit)) &&
      !tw_subject_init(&subject, arena, &circuit, &self->target, error))
    return false;
  verdict->needs_kernel |= !subject.func;
  if (!verdict->caveat)
    verdict->caveat = tw_describe_fixed_pitch(arena, &circuit.subject);
  if (subject.func) {
    note_helpers(arena, verdict, &circuit);
    tw_append(arena, &self->subjects, subject);
  }
  return true;
}

static bool add_subjects(TwVerification *self, const TwIntrinsic *intrinsic, GError **error) {
  static const TwCallMode modes[] = {TW_CALL_BODY, TW_CALL_UPDATE, TW_CALL_INIT};
  TwVerdict verdict = {intrinsic, .impl = pick_impl(intrinsic, &self->target)};
  for (int i = 0; i < self->parts.count; i++) {
    const TwCircuitPart *part = &self->parts.at[i];
    for (size_t m = 0; part->intrinsic == intrinsic && m < G_N_ELEMENTS(modes); m++)
      if (tw_impl_get_text(part->impl, modes[m]) &&
          !add_subject(self, part, modes[m], &verdict, error))
        return false;
  }
  tw_append(self->arena, &self->verdicts, verdict);
  return true;
}

TwVerification *tw_verification_new(TwVerifyRequest request, const TwRunOptions *options,
                                    GCancellable *cancellable, GError **error) {
  TwArena *arena = tw_arena_new();
  g_autoptr(TwVerification) self = tw_new(arena, TwVerification);
  *self = (TwVerification){arena, .target = tw_run_options_get_target(options)};
  list_parts(self, &request);
  for (int i = 0; i < request.intrinsics.count; i++)
    if (!add_subjects(self, request.intrinsics.at[i], error))
      return NULL;
  if (self->subjects.count == 0)
    return g_steal_pointer(&self);
  self->child = tw_compile_subjects(arena, self->subjects.at, self->subjects.count, options,
                                    cancellable, error);
  return self->child ? g_steal_pointer(&self) : NULL;
}

void tw_verification_free(TwVerification *self) {
  g_clear_pointer(&self->child, tw_child_free);
  tw_arena_unref(self->arena);
}

static bool verify_subject(TwArena *arena, const TwVerification *self, int index, double effort,
                           TwVerdict *verdict, GError **error) {
  const TwSubject *subject = &self->subjects.at[index];
  TwSubjectRun run = {arena, self->child, subject, .function = index};
  if (verdict->suspects.count == 1)
    return true;
  effort *= subject->calls_run ? circuit_effort : 1;
  TwMistake mistake = tw_subject_run_all(&run, effort);
  verdict->cases += run.compared;
  TwAccusation accusation =
      mistake.kind ? tw_accuse(&run, &mistake, self->parts, effort) : (TwAccusation){0};
  if (mistake.kind && (!verdict->failure || accusation.suspects.count < verdict->suspects.count)) {
    verdict->failure = accusation.message;
    verdict->suspects = accusation.suspects;
  }
  if (run.error)
    g_propagate_error(error, run.error);
  return !run.error;
}

static bool is_subset(TwStrings some, TwStrings all) {
  for (int i = 0; i < some.count; i++)
    if (!tw_strings_contain(all, some.at[i]))
      return false;
  return true;
}

/* One wrong intrinsic fails the tests of all that need it. The fewest suspects explain those,
 * and verdicts with the same suspects get the same words. */
static void share_blame(TwVerdicts verdicts) {
  TwVerdict *end = verdicts.at + verdicts.count;
  for (TwVerdict *verdict = verdicts.at; verdict < end; verdict++) {
    for (const TwVerdict *other = verdicts.at; other < end; other++) {
      if (!other->failure || !is_subset(other->suspects, verdict->suspects) ||
          (other->suspects.count == verdict->suspects.count && other >= verdict))
        continue;
      verdict->failure = other->failure;
      verdict->suspects = other->suspects;
    }
  }
  /* A failure stays with a verdict whose intrinsic is no suspect only if no other tells of it. */
  for (TwVerdict *verdict = verdicts.at; verdict < end; verdict++) {
    if (tw_strings_contain(verdict->suspects, verdict->intrinsic->description->name))
      continue;
    for (const TwVerdict *other = verdicts.at; other < end; other++)
      if (other != verdict && other->failure && is_subset(other->suspects, verdict->suspects))
        verdict->failure = NULL;
  }
}

bool tw_verification_run(TwArena *arena, const TwVerification *self, double own_effort,
                         double library_effort, TwVerdicts *verdicts, GError **error) {
  *verdicts = tw_list_copy(arena, self->verdicts);
  for (int i = 0, next = 0; i < verdicts->count; i++) {
    TwVerdict *verdict = &verdicts->at[i];
    verdict->helpers = tw_list_copy(arena, verdict->helpers);
    verdict->caveat = tw_arena_strdup(arena, verdict->caveat);
    double effort = verdict->intrinsic->is_builtin ? library_effort : own_effort;
    for (; next < self->subjects.count &&
           self->subjects.at[next].circuit.subject.part.intrinsic == verdict->intrinsic;
         next++)
      if (!verify_subject(arena, self, next, effort, verdict, error))
        return false;
  }
  share_blame(*verdicts);
  return true;
}

bool tw_verify_intrinsics(TwArena *arena, TwVerifyRequest request, const TwRunOptions *options,
                          GCancellable *cancellable, TwVerdicts *verdicts, GError **error) {
  g_autoptr(TwVerification) self = tw_verification_new(request, options, cancellable, error);
  return self && tw_verification_run(arena, self, 1, 1, verdicts, error);
}
