#include "core/passes/builtin.h"

#include "core/analysis/full-tiles.h"
#include "core/analysis/simplify.h"
#include "core/device/synchronize.h"
#include "core/intrinsics/select.h"
#include "core/passes/backend/backend.h"
#include "core/passes/backend/borders.h"
#include "core/passes/backend/dense-views.h"
#include "core/passes/backend/instructions.h"
#include "core/passes/backend/joined-branches.h"
#include "core/passes/backend/masked-terms.h"
#include "core/passes/backend/unchanged.h"
#include "core/passes/backend/unread-producers.h"
#include "core/passes/backend/unswitch.h"
#include "core/passes/specialize.h"

/* The two shapes that most built-in passes have. A pass's `data` points at one. */
typedef const TwStmt *(*BodyRewrite)(TwFacts *facts, const TwStmt *stmt);
typedef const TwFunc *(*TargetRewrite)(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                       GError **error);

static const TwFunc *rewrite_body(const TwFunc *func, const TwModule *module, TwContext *context,
                                  GError **error) {
  const BodyRewrite *rewrite = context->pass->data;
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(context->arena, func);
  return tw_func_with_body(context->arena, func, (*rewrite)(facts, func->body));
}

static const TwFunc *rewrite_for_target(const TwFunc *func, const TwModule *module,
                                        TwContext *context, GError **error) {
  const TargetRewrite *rewrite = context->pass->data;
  TwTarget target = tw_context_get_target(context);
  return (*rewrite)(context->arena, func, &target, error);
}

static const TwStmt *simplify_body(TwFacts *facts, const TwStmt *body) {
  return tw_skip_unread_producers(facts, tw_simplify_stmt(facts, body));
}

static const TwFunc *simplify(const TwFunc *func, const TwModule *module, TwContext *context,
                              GError **error) {
  func = tw_mask_terms(context->arena, func);
  return rewrite_body(tw_fold_assumed_sizes(context->arena, func), module, context, error);
}

#define ON_BODY(rewrite) rewrite_body, ((BodyRewrite[]){rewrite})
#define FOR_TARGET(rewrite) rewrite_for_target, ((TargetRewrite[]){rewrite})

static const TwFunc *select_intrinsics(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                       GError **error) {
  TwStrings targets = tw_list_impl_targets(arena, target);
  if (tw_select_device_calls(arena, func, targets) == func)
    return tw_select_intrinsics(arena, func, targets);
  tw_fail(error, TW_ERROR_PASS, NULL,
          _("%s has calls with a setup or a queue, so the pass synchronize must run first"),
          func->name);
  return NULL;
}

static const TwFunc *partition_loops(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                     GError **error) {
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, func);
  const TwStmt *body = tw_partition_loops(facts, tw_join_branches(facts, func->kernel, func->body));
  return tw_func_with_body(arena, func, tw_unswitch_loops(facts, func->kernel, body));
}

static const TwFunc *inline_constants(const TwFunc *func, const TwModule *module,
                                      TwContext *context, GError **error) {
  int64_t limit = TW_INLINE_CONSTANTS_LIMIT;
  if (!tw_context_get_int_option(context, "limit", 0, TW_INLINE_CONSTANTS_MAX_LIMIT, &limit, error))
    return NULL;
  return tw_inline_constants(context->arena, func, limit);
}

static const TwFunc *hoist_constants(const TwFunc *func, const TwModule *module, TwContext *context,
                                     GError **error) {
  return tw_hoist_constants(context->arena, func);
}

static const TwPass standard[] = {
    {"synchronize", N_("Adds the setups and the waits that the calls of a device need."),
     FOR_TARGET(tw_synchronize), .is_essential = true, .is_pinned = true},
    {"simplify", N_("Folds constants, and decides the tests and bounds that it can."), simplify,
     ((BodyRewrite[]){simplify_body}), .opt_level = 1},
    {"separate_tiles", N_("Gives full tiles loops of their own, with no tests inside."),
     ON_BODY(tw_separate_full_tiles), .is_essential = true, .is_pinned = true},
    {"skip_unchanged", N_("Leaves alone the elements of an input that keep their values."),
     ON_BODY(tw_skip_unchanged), .is_essential = true, .is_pinned = true},
    {"separate_borders", N_("Gives the interior loops of its own, with no clamps or tests."),
     ON_BODY(tw_separate_borders), .opt_level = 2, .is_pinned = true},
    {"select_intrinsics", N_("Picks the target's C text for each abstract call."),
     FOR_TARGET(select_intrinsics), .is_essential = true, .is_pinned = true,
     .establishes = TW_FORM_SELECTED},
    {"reduce_lanes",
     N_("Merges partial results in vectors, and regroups the terms of integer sums."),
     FOR_TARGET(tw_reduce_lanes), .opt_level = 2, .is_pinned = true},
    {"separate_views",
     N_("Copies the loops, with whole vectors, for views that turn out to have no gaps."),
     FOR_TARGET(tw_separate_dense_views), .opt_level = 2, .is_pinned = true},
    {"unroll", N_("Replaces each unrolled loop with copies of its body."),
     FOR_TARGET(tw_unroll_loops), .opt_level = 1, .is_pinned = true},
    {"narrow_buffers", N_("Stores tiles of small integers in narrower types."),
     FOR_TARGET(tw_narrow_buffers), .opt_level = 2, .is_pinned = true},
    {"vectorize", N_("Replaces each vectorized loop with operations on vectors."),
     FOR_TARGET(tw_vectorize_loops), .opt_level = 1, .is_pinned = true},
    {"partition_loops", N_("Takes the tests for full tiles and borders out of their loops."),
     FOR_TARGET(partition_loops), .opt_level = 2, .is_pinned = true},
    {"promote_accumulators", N_("Keeps in registers what a loop updates in every iteration."),
     FOR_TARGET(tw_promote_accumulators), .opt_level = 2, .is_pinned = true},
    {"flatten", N_("Turns the indices of each access into one offset."),
     FOR_TARGET(tw_flatten_buffers), .is_essential = true, .is_pinned = true,
     .establishes = TW_FORM_FLAT},
    {"select_instructions", N_("Restates vectors of integers in the target's own operations."),
     FOR_TARGET(tw_select_instructions), .opt_level = 2, .is_pinned = true},
    {"shuffle", N_("Makes strided and transposed accesses of whole vectors and shuffles."),
     FOR_TARGET(tw_shuffle_lanes), .opt_level = 1, .is_pinned = true},
    {"introduce_lets", N_("Names common subexpressions and loop invariants."),
     FOR_TARGET(tw_introduce_lets), .opt_level = 2, .is_pinned = true},
    {"plan_storage", N_("Puts each buffer on the stack or in the workspace."),
     FOR_TARGET(tw_plan_storage), .is_essential = true, .is_pinned = true,
     .establishes = TW_FORM_PLANNED},
    {"remove_dead_code", N_("Removes what nothing reads."), FOR_TARGET(tw_remove_dead_code),
     .opt_level = 1},
};

static const TwPass optional[] = {
    {"inline_constants", N_("Turns reads of small tables into selects."), inline_constants,
     .after = "select_intrinsics", .is_pinned = true, .usage = "limit=16"},
    {"hoist_constants", N_("Makes tables parameters of the function."), hoist_constants,
     .before = "unroll", .is_pinned = true},
};

TwPasses tw_list_standard_passes(TwArena *arena) {
  TwPasses passes = {.at = (TwPass *)standard, .count = G_N_ELEMENTS(standard)};
  return tw_list_copy(arena, passes);
}

TwPasses tw_list_builtin_passes(TwArena *arena) {
  TwPasses passes = {0};
  tw_append(arena, &passes, tw_specialize_pass);
  for (size_t i = 0; i < G_N_ELEMENTS(optional); i++)
    tw_append(arena, &passes, optional[i]);
  for (size_t i = 0; i < G_N_ELEMENTS(standard); i++)
    tw_append(arena, &passes, standard[i]);
  return passes;
}
