/* Runs every check on one nest, in one isl context, and turns the first fault into a
 * counterexample. The order is: factorings, the sites, races, reductions, the value of each store
 * together with its reads, and the outputs.
 *
 * The checks lean on each other. Free of races, the nest may be taken to run in the order of its
 * text. Given that order and whole reductions, the checks of stores are the step of the
 * induction, and the check of the outputs is its conclusion. A fault refutes the nest only if
 * its set is exact and its sizes meet every assumption, even those that isl was not given. */
#include "core/proof/attempt.h"

#include "core/proof/data-ends.h"
#include "core/proof/gathers.h"
#include "core/proof/overwrites.h"
#include "core/proof/races.h"
#include "core/proof/reads.h"
#include "core/proof/reductions.h"
#include "core/proof/restated-terms.h"
#include "core/proof/sites.h"
#include "core/proof/size-products.h"
#include "core/proof/stores.h"

static bool run_checks(TwProver *prover, const TwFunc *func) {
  TwStages stages = func->kernel->stages;
  for (int i = 0; i < stages.count; i++)
    g_hash_table_insert(
        prover->definitions, (void *)stages.at[i]->tensor,
        tw_clone(prover->arena, TwTensorDefinition, &(TwTensorDefinition){.stage = stages.at[i]}));
  for (int i = 0; i < func->factorings.count; i++) {
    if (!tw_apply_restatements(prover, func->restatements) ||
        !tw_apply_factoring(prover, &func->factorings.at[i]))
      return false;
    tw_append(prover->arena, &stages, func->factorings.at[i].partial);
  }
  if (!tw_apply_restatements(prover, func->restatements) || !tw_read_nest(prover, func))
    return false;
  tw_find_runs(prover);
  for (int i = 0; i < prover->buffers.count; i++)
    if (tw_prover_checks(prover, tw_tensor_held(prover->buffers.at[i]->tensor)) &&
        (!tw_check_gathered_runs(prover, prover->buffers.at[i]) ||
         !tw_check_races(prover, prover->buffers.at[i]) ||
         !tw_check_old_values(prover, prover->buffers.at[i])))
      return false;
  for (int i = 0; i < stages.count; i++)
    if (tw_prover_checks(prover, stages.at[i]->tensor) &&
        !tw_check_reduction(prover, tw_prover_find_definition(prover, stages.at[i]->tensor)))
      return false;
  for (int i = 0; i < prover->sites.count; i++)
    tw_find_copied_zeros(prover, prover->sites.at[i]);
  for (int i = 0; i < prover->sites.count; i++)
    if (!tw_check_store(prover, prover->sites.at[i]))
      return false;
  return tw_check_outputs(prover, func->kernel->outputs);
}

bool tw_sizes_meet_assumptions(const TwFunc *func, TwBindings sizes) {
  for (int i = 0; i < func->assumptions.count; i++) {
    int64_t holds;
    if (!tw_expr_evaluate(func->assumptions.at[i], sizes, &holds) || !holds)
      return false;
  }
  return true;
}

const char *tw_append_iteration(TwArena *arena, const char *text, TwOrigin loop, TwBinding value) {
  return tw_arena_printf(arena, "%s%s%s%s%s = %" G_GINT64_FORMAT, text, *text ? ", " : "",
                         loop.stage ? loop.stage : "", loop.stage ? "." : "",
                         loop.loop ? loop.loop : value.var->name, value.value);
}

static const char *format_iteration(TwArena *arena, const TwAccessSite *site,
                                    TwBindings iteration) {
  const char *text = "";
  for (int i = 0; i < iteration.count; i++)
    text = tw_append_iteration(arena, text, site->loops.at[i]->origin, iteration.at[i]);
  return text;
}

static bool find_counterexample(TwArena *arena, TwFault fault, TwCounterexample *counterexample) {
  const TwAffine *affine = &fault.site->affine;
  int depth = fault.site->loops.count, rank = fault.tensor ? fault.tensor->shape.count : 0;
  int element_at = fault.tensor ? fault.element_at : depth;
  int unused = isl_set_dim(fault.points, isl_dim_set) - element_at - rank;
  isl_map *pairs = isl_map_from_range(isl_set_copy(fault.points));
  pairs = isl_map_project_out(pairs, isl_dim_out, element_at + rank, unused);
  pairs = isl_map_project_out(pairs, isl_dim_out, depth, element_at - depth);
  pairs = isl_map_move_dims(pairs, isl_dim_in, 0, isl_dim_out, 0, depth);
  TwWitness witness;
  if (!tw_find_witness(arena, pairs, affine->sizes, affine->loops, &witness))
    return false;
  const char *iteration = format_iteration(arena, fault.site, witness.iteration);
  for (; witness.sizes.count > 0 && witness.sizes.at[witness.sizes.count - 1].var->is_data_end;
       witness.sizes.count--) {
    TwBindings last = {.at = &witness.sizes.at[witness.sizes.count - 1], .count = 1};
    iteration = tw_arena_printf(arena, "%s%s%s", tw_format_bindings(arena, last),
                                *iteration ? ", " : "", iteration);
  }
  *counterexample = (TwCounterexample){
      tw_arena_strdup(arena, fault.text),
      fault.site->origin,
      affine->fixed.count ? affine->fixed : witness.sizes,
      iteration,
      fault.tensor ? tw_arena_printf(arena, "%s[%s]", fault.tensor->name, witness.element) : "",
  };
  return true;
}

static TwAttempt judge(TwArena *arena, TwProver *prover, const TwFunc *func) {
  bool has_passed = run_checks(prover, func);
  TwAttempt attempt = {.outcome = TW_ATTEMPT_UNDECIDED,
                       _("The nest is too intricate for the budget of the proof.")};
  if (isl_ctx_last_error(prover->ctx) != isl_error_none)
    return attempt;
  if (has_passed)
    return (TwAttempt){.outcome = TW_ATTEMPT_PROVED};
  isl_ctx_reset_operations(prover->ctx);
  if (!prover->fault.points)
    attempt.reason = tw_arena_strdup(arena, prover->fault.text);
  else if (tw_set_find_product(prover->fault.points))
    attempt.reason =
        tw_arena_printf(arena, _("%s is not affine."), tw_set_find_product(prover->fault.points));
  else if (!find_counterexample(arena, prover->fault, &attempt.counterexample))
    return attempt;
  else if (!tw_sizes_meet_assumptions(func, attempt.counterexample.sizes))
    attempt.reason = _("An assumption is not affine, or has too many cases.");
  else
    attempt.outcome = TW_ATTEMPT_REFUTED;
  return attempt;
}

static void abort_context(GCancellable *cancellable, void *ctx) {
  isl_ctx_abort(ctx);
}

gulong tw_abort_on_cancel(isl_ctx *ctx, GCancellable *cancellable) {
  return cancellable ? g_cancellable_connect(cancellable, G_CALLBACK(abort_context), ctx, NULL) : 0;
}

static TwAttempt make_attempt(TwArena *arena, const TwFunc *func, TwBindings fixed,
                              const TwTensor *focus, GCancellable *cancellable) {
  g_assert(fixed.count == 0 || fixed.count == func->kernel->sizes.count);
  g_autoptr(isl_ctx) ctx = tw_isl_ctx_new(TW_OPERATIONS_PER_CHECK);
  g_autoptr(TwArena) scratch = tw_arena_new();
  g_autoptr(GHashTable) definitions = g_hash_table_new(NULL, NULL);
  gulong handler = tw_abort_on_cancel(ctx, cancellable);
  TwProver prover = {scratch, ctx, .kernel = func->kernel, .definitions = definitions,
                     .focus = focus};
  TwAffine affine = {
      .ctx = ctx,
      scratch,
      tw_add_data_ends(scratch, func->kernel, fixed.count ? (TwVars){0} : func->kernel->sizes),
      fixed,
      .assumed = func->kernel->data_assumptions};
  prover.top = (TwAccessSite){.affine = affine, .order = G_MAXINT};
  prover.top.domain = tw_set_keep(scratch, tw_affine_start(&affine, func->assumptions));
  TwAttempt attempt = judge(arena, &prover, func);
  g_cancellable_disconnect(cancellable, handler);
  return attempt;
}

TwAttempt tw_attempt_proof(TwArena *arena, const TwFunc *func, TwBindings fixed,
                           GCancellable *cancellable) {
  return make_attempt(arena, func, fixed, NULL, cancellable);
}

bool tw_attempt_slice(const TwFunc *slice, const TwTensor *focus, GCancellable *cancellable) {
  g_autoptr(TwArena) arena = tw_arena_new();
  return make_attempt(arena, slice, (TwBindings){0}, focus, cancellable).outcome ==
         TW_ATTEMPT_PROVED;
}
