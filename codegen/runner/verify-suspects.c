/* Any call of a circuit may have spoilt its result, so a call is cleared only by evidence against
 * another. That two loads fail alike clears neither, since they may share a fault. The evidence is:
 *
 * - A crash comes from the call in which it happens, or from one before it.
 * - Only the last call writes the processor's memory.
 * - C that is never given a stride or a scalar cannot heed it, as when its `setup` is missing.
 * - If the result changes with the layout of an operand, or with what the output held before, the
 *   call that takes it is wrong.
 * - If all is well with a twin, which has the same description, the first of the two is wrong. */
#include "codegen/runner/verify-suspects.h"

#include "codegen/runner/unheeded.h"
#include "core/intrinsics/description.h"
#include "core/ir/attributes.h"

typedef TW_LIST(TwCircuitCall) SuspectCalls;

static const char *get_name(const TwCircuitCall *call) {
  return call->part.intrinsic->description->name;
}

static SuspectCalls keep_calls_of(TwArena *arena, SuspectCalls calls,
                                  const TwIntrinsic *intrinsic) {
  SuspectCalls kept = {0};
  for (int i = 0; i < calls.count; i++)
    if (calls.at[i].part.intrinsic == intrinsic)
      tw_append(arena, &kept, calls.at[i]);
  return kept;
}

static const TwIntrinsic *find_sensitive(TwSubjectRun *run, TwSubjectCall call) {
  TwMistake first = tw_subject_run_again(run, call), second = tw_subject_run_again(run, call);
  if (first.kind != TW_MISTAKE_VALUE || second.kind != first.kind || second.result != first.result)
    return NULL;
  for (int i = 0; i < run->subject->views.count; i++) {
    call.relaying = run->subject->views.at[i].intrinsic;
    TwMistake other = tw_subject_run_again(run, call);
    if (!run->error && other.kind != TW_MISTAKE_CRASH && other.result != first.result)
      return call.relaying;
  }
  return NULL;
}

/* Its description in words, from just after its name. */
static const char *spell_description(TwArena *arena, const TwIntrinsic *intrinsic) {
  g_autoptr(GString) text = g_string_new(NULL);
  tw_intrinsic_append_description(text, intrinsic);
  return tw_arena_strdup(arena, strchr(text->str, '('));
}

static bool are_twins(TwArena *arena, const TwCircuitPart *a, const TwCircuitPart *b) {
  if (a->intrinsic == b->intrinsic || a->intrinsic->description->constants.count > 0 ||
      !g_str_equal(spell_description(arena, a->intrinsic), spell_description(arena, b->intrinsic)))
    return false;
  for (int i = 0; i < a->intrinsic->demands.count; i++) {
    TwDemand one = a->intrinsic->demands.at[i], other = b->intrinsic->demands.at[i];
    if (a->memories[i] != b->memories[i] || one.memory != other.memory ||
        one.align != other.align || one.pitch != other.pitch)
      return false;
  }
  return a->impl->body && b->impl->body && !a->impl->update && !a->impl->init;
}

static bool passes_with(const TwSubjectRun *run, const TwIntrinsic *replaced,
                        const TwCircuitPart *twin, double effort) {
  TwArena *arena = run->arena;
  const TwSandbox *scratch = run->child->scratch;
  TwCircuit circuit = run->subject->circuit;
  circuit.calls = tw_list_copy(arena, circuit.calls);
  for (int i = 0; i < circuit.calls.count; i++)
    if (circuit.calls.at[i].part.intrinsic == replaced)
      circuit.calls.at[i].part = *twin;
  TwTarget target = tw_run_options_get_target(scratch->options);
  TwSubject subject;
  g_autoptr(TwChild) child =
      tw_subject_init(&subject, arena, &circuit, &target, NULL) && subject.func
          ? tw_compile_subjects(arena, &subject, 1, scratch->options, scratch->cancellable, NULL)
          : NULL;
  TwSubjectRun other = {arena, child, .subject = &subject};
  bool passes = child && !tw_subject_run_all(&other, effort).kind && !other.error;
  g_clear_error(&other.error);
  return passes;
}

static const TwIntrinsic *find_by_twin(const TwSubjectRun *run, SuspectCalls calls,
                                       TwCircuitParts parts, double effort) {
  for (int i = 0; i < calls.count; i++) {
    const TwCircuitPart *part = &calls.at[i].part;
    SuspectCalls earlier = {.at = calls.at, .count = i};
    if (keep_calls_of(run->arena, earlier, part->intrinsic).count > 0)
      continue;
    for (int j = 0; j < parts.count; j++)
      if (are_twins(run->arena, part, &parts.at[j]) &&
          passes_with(run, part->intrinsic, &parts.at[j], effort))
        return part->intrinsic;
  }
  return NULL;
}

/* The calls that could have made the mistake. `*remark` may be given a sentence. */
static SuspectCalls list_involved(TwSubjectRun *run, const TwMistake *mistake,
                                  const char **remark) {
  const TwCircuit *circuit = &run->subject->circuit;
  int count = circuit->calls.count;
  for (TwSubjectCall call = mistake->call;
       mistake->kind == TW_MISTAKE_CRASH && count > 1 && ++call.calls_run <= count;) {
    if (tw_subject_run_again(run, call).kind != TW_MISTAKE_CRASH)
      continue;
    count = call.calls_run;
    *remark =
        tw_arena_printf(run->arena, _("It stops in %s."), get_name(&circuit->calls.at[count - 1]));
  }
  SuspectCalls calls = {0};
  for (int i = mistake->kind == TW_MISTAKE_STRAY_WRITE ? count - 1 : 0; i < count; i++)
    if (mistake->kind == TW_MISTAKE_CRASH || !circuit->calls.at[i].is_overwritten)
      tw_append(run->arena, &calls, circuit->calls.at[i]);
  return calls;
}

static SuspectCalls narrow(TwSubjectRun *run, const TwMistake *mistake, TwCircuitParts parts,
                           double effort, const char **remark) {
  TwArena *arena = run->arena;
  SuspectCalls calls = list_involved(run, mistake, remark);
  for (int i = 0; run->subject->calls_run && i < calls.count; i++) {
    const char *name = tw_find_unheeded(arena, &calls.at[i]);
    if (!name)
      continue;
    *remark = tw_arena_printf(arena, _("Neither that text nor a `setup` uses %s."), name);
    return (SuspectCalls){.at = &calls.at[i], .count = 1};
  }
  if (keep_calls_of(arena, calls, calls.at[0].part.intrinsic).count == calls.count)
    return calls;
  const TwIntrinsic *culprit = find_sensitive(run, mistake->call);
  culprit = culprit ? culprit : find_by_twin(run, calls, parts, effort);
  SuspectCalls kept = keep_calls_of(arena, calls, culprit);
  return kept.count > 0 ? kept : calls;
}

/* "`init` or `update`" */
static const char *name_texts(TwArena *arena, SuspectCalls calls) {
  static const char *const names[] = {
      [TW_CALL_BODY] = "`body`", [TW_CALL_UPDATE] = "`update`", [TW_CALL_INIT] = "`init`"};
  const char *text = names[calls.at[0].mode];
  for (int i = 1; i < calls.count; i++)
    if (!strstr(text, names[calls.at[i].mode]))
      text = tw_arena_printf(arena, _("%s or %s"), text, names[calls.at[i].mode]);
  return text;
}

static const char *describe_test(TwArena *arena, const TwCircuit *circuit) {
  TwStrings names = {0};
  for (int i = 0; i < circuit->calls.count; i++)
    tw_append(arena, &names,
              circuit->calls.at[i].mode == TW_CALL_INIT
                  ? tw_arena_printf(arena, _("the `init` of %s"), get_name(&circuit->calls.at[i]))
                  : get_name(&circuit->calls.at[i]));
  return tw_arena_printf(arena, _("The test called %s, each with its setups and its wait."),
                         tw_join_all(arena, names));
}

TwAccusation tw_accuse(TwSubjectRun *run, const TwMistake *mistake, TwCircuitParts parts,
                       double effort) {
  TwArena *arena = run->arena;
  const char *remark = NULL;
  SuspectCalls calls = narrow(run, mistake, parts, effort, &remark);
  TwAccusation accusation = {0};
  TwStrings entries = {0}, sentences = {0};
  for (int i = 0; i < calls.count; i++) {
    if (tw_strings_contain(accusation.suspects, get_name(&calls.at[i])))
      continue;
    tw_append(arena, &accusation.suspects, get_name(&calls.at[i]));
    SuspectCalls own = keep_calls_of(arena, calls, calls.at[i].part.intrinsic);
    tw_append(arena, &entries,
              tw_arena_printf(arena, "%s (%s)", get_name(&calls.at[i]), name_texts(arena, own)));
  }
  if (entries.count == 1)
    tw_append(arena, &sentences,
              tw_arena_printf(
                  arena, _("The intrinsic %s does not do what it describes, in its %s for %s."),
                  get_name(calls.at), name_texts(arena, calls), calls.at[0].part.impl->target));
  else
    tw_append(arena, &sentences,
              tw_arena_printf(arena,
                              _("One of these intrinsics is wrong, or lacks a `setup` or a `wait`: "
                                "%s. Only they reach the device's memory, so they cannot be tested "
                                "apart."),
                              tw_join_all(arena, entries)));
  if (remark)
    tw_append(arena, &sentences, remark);
  for (int i = 0; !remark && i < calls.count; i++)
    if ((remark = tw_describe_fixed_pitch(arena, &calls.at[i])))
      tw_append(arena, &sentences, remark);
  if (run->subject->calls_run)
    tw_append(arena, &sentences, describe_test(arena, &run->subject->circuit));
  accusation.message = mistake->text;
  for (int i = sentences.count - 1; i >= 0; i--)
    accusation.message = tw_arena_printf(arena, "%s %s", sentences.at[i], accusation.message);
  return accusation;
}
