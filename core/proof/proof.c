/* Translation validation: shows that one lowered nest computes its kernel, for all sizes and
 * data, with integer sets (isl). It knows nothing of the steps that made the nest.
 *
 * Lowering annotates each store with a claim (TwClaim): the element of the kernel's tensor that
 * the store computes, which in general is not the address that it writes. Claims are the
 * invariants of an induction over the run, "each store writes the value of its claimed element".
 * They are checked, never trusted. Take P[i] = 2 * A[i] and Q[i] = P[i] + 1, in tiles of 4:
 *
 *   for io < (n + 3) / 4:
 *     alloc p[4]
 *     for ii < min(4, n - 4 * io):  p[ii] = 2 * A[4 * io + ii]      claims P[4 * io + ii]
 *     for ii < min(4, n - 4 * io):  Q[4 * io + ii] = p[ii] + 1      claims Q[4 * io + ii]
 *
 * The second claim makes p[ii] + 1 stand for P[4 * io + ii] + 1. The operations agree, which
 * leaves one question: did the last write to p[ii] claim P[4 * io + ii]? Like every check, it is
 * asked as the set of sizes and iterations at which it fails. An empty set is a proof, and its
 * least point a counterexample.
 *
 * Read the files in this order. prover.h defines the words that they use.
 *
 *   attempt.c     runs the checks below, and says in which order
 *   sites.c       turns the nest into sets of accesses; checks the bounds of writes and of inputs
 *   races.c       the iterations of parallel and vector loops are independent
 *   overwrites.c  an input that an output is stored in is read before it is overwritten
 *   reductions.c  a reduction is initialised, and then takes each of its terms once
 *   stores.c      a stored value is the definition of its claimed element (with values.c)
 *   reads.c       a read sees a write of the element that it stands for; with coverage.c
 *   gathers.c     reads of elements that are not affine; with congruence.c
 *   indirect.c    the bounds of loads that depend on data
 *   windows.c     reads in which data picks from a few elements
 *   scatters.c    updates of an element that data chooses; with restated-terms.c
 *   pipelines.c   loops that fill their buffers ahead
 *   data-ends.c   loops whose bounds come from data
 *   affine.c      expressions as isl's sets; with unknowns.c for what is not affine
 *
 * calls.c expands intrinsics into loops, slices.c cuts a cascade of windows into shallow nests,
 * bounds.c checks kernels that have no schedule yet, device.c begins a second proof, of waits,
 * setups and shared memory, and the rest are tools.
 *
 * This file chooses the attempts. The first is for all sizes, on the nest with its fused loops
 * taken apart (restate.c). It can prove the nest, but its counterexample is only a hint, so the
 * next is on the nest as it is. If that does not decide, because an index is not affine or isl's
 * budget is spent, the sizes are fixed at a few values, which makes products with them affine. */
#include "core/proof/proof.h"

#include "core/proof/attempt.h"
#include "core/proof/data-ends.h"
#include "core/proof/device.h"
#include "core/proof/pipelines.h"
#include "core/proof/restate.h"
#include "core/proof/sets.h"
#include "core/proof/slices.h"

char *tw_proof_format_sizes(TwBindings sizes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  return g_strdup(tw_format_bindings(arena, sizes));
}

void tw_proof_free(TwProof *proof) {
  if (proof)
    tw_arena_unref(proof->arena);
}

/* A size that has been specialized keeps its one value. */
static TwBindings complete_sizes(TwArena *arena, const TwFunc *func, TwBindings given) {
  for (int i = 0; i < func->assumptions.count; i++) {
    const TwExpr *fact = func->assumptions.at[i];
    int64_t value;
    if (fact->op == TW_OP_EQ && fact->args.at[0]->op == TW_OP_VAR &&
        tw_expr_is_int(fact->args.at[1], &value))
      tw_append(arena, &given, (TwBinding){fact->args.at[0]->var, value});
  }
  return tw_kernel_complete_sizes(arena, func->kernel, given);
}

/* Small, unequal and awkward, since that is where a fault is most likely to show. */
static TwBindings make_small_sizes(TwArena *arena, const TwFunc *func) {
  static const int64_t PRIMES[] = {5, 7, 3, 11};
  TwBindings sizes = complete_sizes(arena, func, (TwBindings){0});
  for (int i = 0; i < sizes.count; i++) {
    int64_t sample = sizes.at[i].value;
    sizes.at[i].value = PRIMES[i % G_N_ELEMENTS(PRIMES)];
    if (!tw_sizes_meet_assumptions(func, sizes))
      sizes.at[i].value = sample;
  }
  return sizes;
}

static bool are_same_sizes(TwBindings a, TwBindings b) {
  for (int i = 0; i < a.count; i++)
    if (a.at[i].value != b.at[i].value)
      return false;
  return true;
}

static void refute(TwProof *proof, TwCounterexample counterexample) {
  *proof = (TwProof){proof->arena, TW_PROOF_REFUTED, .counterexample = counterexample};
}

typedef TwAttempt (*Attempter)(TwArena *, const TwFunc *, TwBindings, GCancellable *);

static void prove_at(TwProof *proof, Attempter attempter, const TwFunc *func, TwBindings sizes,
                     GCancellable *cancellable) {
  if (proof->outcome == TW_PROOF_REFUTED || !tw_sizes_meet_assumptions(func, sizes))
    return;
  TwAttempt attempt = attempter(proof->arena, func, sizes, cancellable);
  if (attempt.outcome == TW_ATTEMPT_PROVED) {
    proof->outcome = TW_PROOF_SOME_SIZES;
    tw_append(proof->arena, &proof->sizes, sizes);
  } else if (attempt.outcome == TW_ATTEMPT_REFUTED) {
    refute(proof, attempt.counterexample);
  }
}

static void try_fixed_sizes(TwProof *proof, Attempter attempter, const TwFunc *func,
                            TwBindings given, GCancellable *cancellable) {
  if (func->kernel->sizes.count == 0)
    return;
  TwBindings small = make_small_sizes(proof->arena, func);
  TwBindings sizes = complete_sizes(proof->arena, func, given);
  if (!are_same_sizes(small, sizes))
    prove_at(proof, attempter, func, small, cancellable);
  prove_at(proof, attempter, func, sizes, cancellable);
}

static void decide(TwProof *proof, const TwFunc *func, TwBindings given,
                   GCancellable *cancellable) {
  TwArena *arena = proof->arena;
  const TwFunc *restated = tw_restate_loops(arena, func);
  if (tw_prove_in_slices(arena, restated, cancellable))
    return;
  TwAttempt attempt = tw_attempt_proof(arena, restated, (TwBindings){0}, cancellable);
  TwAttempt first = attempt;
  if (attempt.outcome != TW_ATTEMPT_PROVED && restated != func)
    attempt = tw_attempt_proof(arena, func, (TwBindings){0}, cancellable);
  if (attempt.outcome == TW_ATTEMPT_PROVED)
    return;
  if (attempt.outcome == TW_ATTEMPT_REFUTED) {
    refute(proof, attempt.counterexample);
    return;
  }
  proof->outcome = TW_PROOF_UNDECIDED;
  proof->reason = first.reason ? first.reason : attempt.reason;
  if (func->kernel->sizes.count > 0 && first.outcome == TW_ATTEMPT_REFUTED)
    prove_at(proof, tw_attempt_proof, func, first.counterexample.sizes, cancellable);
  try_fixed_sizes(proof, tw_attempt_proof, func, given, cancellable);
}

static TwProof decide_device(TwArena *arena, TwDeviceFunc device, TwBindings given,
                             GCancellable *cancellable) {
  TwProof proof = {arena, TW_PROOF_UNDECIDED, .reason = tw_arena_strdup(arena, device.refusal)};
  if (!device.func)
    return proof;
  tw_arena_keep(arena, device.func->arena);
  TwAttempt attempt = tw_attempt_device_proof(arena, device.func, (TwBindings){0}, cancellable);
  proof.reason = attempt.reason;
  if (attempt.outcome == TW_ATTEMPT_PROVED)
    proof.outcome = TW_PROOF_ALL_SIZES;
  else if (attempt.outcome == TW_ATTEMPT_REFUTED)
    refute(&proof, attempt.counterexample);
  else
    try_fixed_sizes(&proof, tw_attempt_device_proof, device.func, given, cancellable);
  return proof;
}

/* What two proofs show together. The outcomes are in order, from the best. */
static TwProof combine(TwProof a, TwProof b) {
  if (a.outcome != TW_PROOF_SOME_SIZES || b.outcome != TW_PROOF_SOME_SIZES)
    return b.outcome > a.outcome ? b : a;
  TwProof both = {a.arena, TW_PROOF_UNDECIDED, .reason = a.reason};
  for (int i = 0; i < a.sizes.count; i++)
    for (int j = 0; j < b.sizes.count; j++)
      if (are_same_sizes(a.sizes.at[i], b.sizes.at[j])) {
        both.outcome = TW_PROOF_SOME_SIZES;
        tw_append(a.arena, &both.sizes, a.sizes.at[i]);
      }
  return both;
}

static const char *describe_counterexample(TwArena *arena, const TwCounterexample *example) {
  const char *text = example->fault;
  if (example->sizes.count > 0)
    text =
        tw_arena_printf(arena, _("%s Sizes: %s."), text, tw_format_bindings(arena, example->sizes));
  if (*example->iteration)
    text = tw_arena_printf(arena, _("%s Iteration: %s."), text, example->iteration);
  return *example->element ? tw_arena_printf(arena, _("%s Element: %s."), text, example->element)
                           : text;
}

static const char *summarize(const TwProof *proof) {
  TwArena *arena = proof->arena;
  if (proof->outcome == TW_PROOF_ALL_SIZES)
    return _("Proved for all sizes.");
  if (proof->outcome == TW_PROOF_REFUTED)
    return describe_counterexample(arena, &proof->counterexample);
  if (proof->outcome == TW_PROOF_UNDECIDED)
    return tw_arena_printf(arena, _("Not proved. %s"), proof->reason);
  const char *sizes = "";
  for (int i = 0; i < proof->sizes.count; i++)
    sizes = tw_arena_printf(arena, "%s%s%s", sizes, i ? "; " : "",
                            tw_format_bindings(arena, proof->sizes.at[i]));
  return tw_arena_printf(arena, _("Proved only at %s. %s"), sizes, proof->reason);
}

static const char *mention_targets(const TwProof *proof, const char *summary) {
  if (proof->targets.count == 0 || proof->outcome == TW_PROOF_UNDECIDED)
    return summary;
  return tw_arena_printf(proof->arena,
                         proof->outcome == TW_PROOF_REFUTED
                             ? _("%s Target: %s.")
                             : _("%s That covers the waits and setups on %s."),
                         summary, tw_join_all(proof->arena, proof->targets));
}

TwProof *tw_prove_with_devices(const TwFunc *func, TwDeviceFuncs devices, TwBindings sizes,
                               GCancellable *cancellable, GError **error) {
  TwArena *arena = tw_arena_new();
  tw_arena_keep(arena, func->arena);
  g_autoptr(TwProof) proof = tw_new(arena, TwProof);
  *proof = (TwProof){.arena = arena, TW_PROOF_ALL_SIZES};
  if ((func = tw_restate_data_ends(arena, tw_restate_pipelines(arena, func))))
    decide(proof, func, sizes, cancellable);
  else
    *proof = (TwProof){arena, TW_PROOF_UNDECIDED,
                       .reason = _("A bound that comes from data controls something other than the "
                                   "terms of its reduction.")};
  for (int i = 0; i < devices.count && proof->outcome != TW_PROOF_REFUTED; i++) {
    TwStrings targets = proof->targets;
    *proof = combine(*proof, decide_device(arena, devices.at[i], sizes, cancellable));
    proof->targets = proof->outcome == TW_PROOF_REFUTED ? (TwStrings){0} : targets;
    if (devices.at[i].target)
      tw_append(arena, &proof->targets, tw_arena_strdup(arena, devices.at[i].target));
  }
  if (g_cancellable_set_error_if_cancelled(cancellable, error))
    return NULL;
  proof->summary = mention_targets(proof, summarize(proof));
  return g_steal_pointer(&proof);
}

TwProof *tw_prove(const TwFunc *func, TwBindings sizes, GCancellable *cancellable, GError **error) {
  return tw_prove_with_devices(func, (TwDeviceFuncs){0}, sizes, cancellable, error);
}
