/* Shows that the updates of each run are the terms of its reduction, one for one. Their order is
 * free, as the language says. For S = sum(k < K, A[k]) with k split by 4,
 *
 *   S = 0
 *   for ko:  for ki:  S = S + A[4 * ko + ki]      claims the point k = 4 * ko + ki
 *
 * four sets must be empty: iterations whose point is outside 0 <= k < K (list_terms), updates
 * before the initialisation (check_init_first), points that no iteration claims
 * (check_complete), and pairs of iterations that claim one point (check_once). That an update
 * adds the right term is left to values.c, and that it adds it to the latest partial result, to
 * reads.c.
 *
 * A run is identified by its element and an iteration of the outer `run_depth` loops. A
 * factoring takes the same checks, with the axes of its partial stage as the loops. Its two
 * stages then replace the definition. */
#include "core/proof/reductions.h"

#include "core/ir/walk.h"
#include "core/proof/gathers.h"
#include "core/proof/tuples.h"
#include "core/proof/values.h"

static bool moves_point(const TwLoop *loop, const TwAccessSite *site) {
  return tw_exprs_use_var(site->store->store.claim->point, loop->var) ||
         (loop->is_reduction && g_strcmp0(loop->origin.stage, site->origin.stage) == 0);
}

/* The loops around all of its statements, down to the first that is one of its reduction loops. */
static int find_run_depth(const TwTensorDefinition *definition) {
  TwAccesses inits = definition->inits, updates = definition->updates;
  const TwAccessSite *first = (inits.count ? inits : updates).at[0]->site;
  int depth = first->loops.count;
  for (int i = 0; i < inits.count + updates.count; i++) {
    const TwAccessSite *site = (i < inits.count ? inits.at[i] : updates.at[i - inits.count])->site;
    depth = MIN(depth, tw_sites_count_common_loops(first, site));
    for (int level = 0; level < depth; level++)
      if (moves_point(site->loops.at[level], site))
        depth = level;
  }
  return depth;
}

static bool copies_partial_result(const TwProver *prover, const TwAccess *write) {
  const TwTensorDefinition *definition = tw_prover_find_definition(prover, write->tensor);
  return definition && definition->inits.count > 0 && write->buffer->holds_partial_results &&
         tw_sites_count_common_loops(write->site, definition->inits.at[0]->site) >=
             definition->run_depth;
}

void tw_find_runs(TwProver *prover) {
  GHashTableIter iter;
  TwTensorDefinition *definition;
  g_hash_table_iter_init(&iter, prover->definitions);
  while (g_hash_table_iter_next(&iter, NULL, (void **)&definition))
    if (definition->inits.count + definition->updates.count > 0)
      definition->run_depth = find_run_depth(definition);
  for (int i = 0; i < prover->buffers.count; i++) {
    TwAccesses writes = prover->buffers.at[i]->writes;
    for (int w = 0; w < writes.count; w++)
      writes.at[w]->is_partial |= copies_partial_result(prover, writes.at[w]);
  }
}

/* Whether `point` is one that the reduction of `element` takes. */
static const TwExpr *is_reduction_point(TwArena *arena, const TwStage *stage, TwExprs element,
                                        TwExprs point) {
  const TwExpr *all = NULL;
  for (int i = 0; i < point.count; i++) {
    all = tw_and(arena, all, tw_binary(arena, TW_OP_GE, point.at[i], tw_int(arena, 0)));
    all = tw_and(arena, all,
                 tw_binary(arena, TW_OP_LT, point.at[i], stage->reduction_axes.at[i].extent));
  }
  for (int i = 0; i < stage->conditions.count; i++)
    all = tw_and(arena, all,
                 tw_stage_instantiate(arena, stage, stage->conditions.at[i], element, point));
  return all;
}

/* The element of a claim, as the sets of its site's write have it. A factoring has no store. */
static TwExprs name_element(const TwAccessSite *site, const TwClaim *claim) {
  if (!site->store)
    return claim->element;
  return tw_name_in_buffer(site->affine.arena, tw_site_find_buffer(site, site->store->store.buffer),
                           site->store->store.indices, claim->element);
}

/* Some iterations of a site, each of which takes a point of the reduction of an element. */
typedef struct {
  const TwAccessSite *site;
  isl_set *points; /* (iteration, element, point) */
} ReductionTerms;
typedef TW_LIST(ReductionTerms) TermsList;

static bool list_terms(TwProver *prover, const TwStage *stage, const TwAccessSite *site,
                       const TwClaim *claim, TermsList *list) {
  TwArena *arena = prover->arena;
  TwAffine affine = site->affine;
  g_autoptr(isl_set) live = tw_affine_narrow(&affine, isl_set_copy(site->domain),
                                             tw_and(arena, claim->live, claim->live_point), true);
  isl_set *points =
      tw_list_points(&affine, isl_set_copy(live), name_element(site, claim), claim->point);
  tw_append(arena, list, (ReductionTerms){site, tw_set_keep(arena, points)});
  isl_set *surplus =
      tw_affine_narrow(&affine, isl_set_copy(live),
                       is_reduction_point(arena, stage, claim->element, claim->point), false);
  surplus = tw_list_points(&affine, tw_set_prune(surplus), name_element(site, claim), (TwExprs){0});
  return tw_require_none(
             prover, &affine, (TwFault){.site = site, surplus, stage->tensor, site->loops.count},
             _("The reduction of %s takes a term that it does not have."), stage->tensor->name) &&
         tw_require_affine(prover, &affine);
}

static bool check_once(TwProver *prover, const TwStage *stage, TermsList list, int depth) {
  int rank = stage->axes.count + stage->reduction_axes.count;
  for (int i = 0; i < list.count; i++) {
    g_assert(depth <= list.at[i].site->loops.count); /* a run holds all of its updates */
    for (int j = 0; j <= i; j++) {
      ReductionTerms a = list.at[i], b = list.at[j];
      int loops = a.site->loops.count, second = loops + rank;
      isl_set *pairs = tw_set_product(isl_set_copy(a.points), isl_set_copy(b.points));
      pairs = tw_tuples_equal(pairs, 0, second, depth);
      pairs = tw_tuples_equal(pairs, loops, second + b.site->loops.count, rank);
      if (i == j)
        pairs = tw_tuples_ascend(pairs, second + depth, depth, loops - depth, false);
      if (!tw_require_none(prover, NULL, (TwFault){.site = a.site, pairs, stage->tensor, loops},
                           _("The reduction of %s takes a term twice."), stage->tensor->name))
        return false;
    }
  }
  return true;
}

/* In each iteration of `start`, the reduction of `element` begins. */
static bool check_complete(TwProver *prover, const TwStage *stage, const TwAccessSite *start,
                           const TwClaim *claim, TermsList list, int depth) {
  TwArena *arena = prover->arena;
  TwAffine affine = start->affine;
  isl_set *missing = tw_affine_narrow(&affine, isl_set_copy(start->domain), claim->live, true);
  TwExprs point = {0};
  for (int i = 0; i < stage->reduction_axes.count; i++) {
    TwAxis axis = stage->reduction_axes.at[i];
    const TwVar *var = tw_var_new(arena, axis.var->name, TW_INDEX);
    missing = tw_affine_enter_loop(&affine, missing, var, tw_int(arena, 0), axis.extent);
    tw_append(arena, &point, tw_var(arena, var));
  }
  missing = tw_affine_narrow(&affine, missing,
                             is_reduction_point(arena, stage, claim->element, point), true);
  missing = tw_list_points(&affine, missing, name_element(start, claim), point);
  for (int i = 0; i < list.count; i++) {
    isl_set *taken = isl_set_project_out(isl_set_copy(list.at[i].points), isl_dim_set, depth,
                                         list.at[i].site->loops.count - depth);
    taken = isl_set_insert_dims(tw_set_tidy(taken), isl_dim_set, depth, affine.loops.count - depth);
    missing = tw_set_prune(isl_set_subtract(missing, taken));
  }
  return tw_require_none(prover, &affine,
                         (TwFault){.site = start, missing, stage->tensor, affine.loops.count},
                         _("The reduction of %s leaves out a term."), stage->tensor->name);
}

static bool check_init_first(TwProver *prover, const TwTensorDefinition *definition,
                             const TwAccess *inits) {
  for (int i = 0; i < definition->updates.count; i++) {
    TwMember init = tw_member(inits, 0), update = tw_member(definition->updates.at[i], init.end);
    isl_set *pairs = tw_tuples_extend(isl_set_copy(inits->points), update.access);
    pairs = tw_tuples_same_element(pairs, init, update, definition->run_depth);
    pairs = tw_tuples_in_order(pairs, update, init, definition->run_depth);
    if (!tw_require_none(
            prover, NULL, (TwFault){.site = inits->site, pairs, inits->tensor, init.element},
            _("The reduction of %s is initialised after it has begun."), inits->tensor->name))
      return false;
  }
  return true;
}

bool tw_check_reduction(TwProver *prover, const TwTensorDefinition *definition) {
  const TwStage *stage = definition->stage;
  isl_ctx_reset_operations(prover->ctx);
  TermsList list = {0};
  for (int i = 0; i < definition->updates.count; i++) {
    const TwAccessSite *site = definition->updates.at[i]->site;
    if (!list_terms(prover, stage, site, site->store->store.claim, &list))
      return false;
  }
  for (int i = 0; i < definition->inits.count; i++) {
    const TwAccessSite *site = definition->inits.at[i]->site;
    if (!check_init_first(prover, definition, definition->inits.at[i]) ||
        !check_complete(prover, stage, site, site->store->store.claim, list, definition->run_depth))
      return false;
  }
  return check_once(prover, stage, list, definition->run_depth);
}

/* Whether `merge` reduces all of the last axis of `partial`, and nothing else. */
static bool is_merge(TwArena *arena, const TwFactoring *factoring) {
  const TwStage *whole = factoring->whole, *partial = factoring->partial, *merge = factoring->merge;
  int rank = whole->axes.count;
  if (merge->tensor != whole->tensor || merge->axes.count != rank ||
      partial->axes.count != rank + 1 || merge->reduction_axes.count != 1 ||
      merge->conditions.count > 0 || merge->reducer != whole->reducer ||
      partial->reducer != whole->reducer || factoring->point.count != whole->reduction_axes.count)
    return false;
  for (int i = 0; i < rank; i++)
    if (!tw_expr_equal(partial->axes.at[i].extent, whole->axes.at[i].extent) ||
        !tw_expr_equal(merge->axes.at[i].extent, whole->axes.at[i].extent))
      return false;
  TwExprs indices = tw_axes_to_indices(arena, merge->axes);
  tw_append(arena, &indices, tw_var(arena, merge->reduction_axes.at[0].var));
  return tw_expr_equal(merge->reduction_axes.at[0].extent, partial->axes.at[rank].extent) &&
         tw_expr_equal(merge->value, tw_load(arena, partial->tensor, indices));
}

static bool has_ends_of_whole(TwArena *arena, const TwFactoring *factoring) {
  TwDataEnds own = factoring->partial->data_ends, wanted = factoring->whole->data_ends;
  TwAxes kept = {.at = factoring->partial->axes.at, factoring->whole->axes.count};
  for (int i = 0; own.count == wanted.count && i < own.count; i++)
    if (own.at[i].var != wanted.at[i].var ||
        !tw_expr_equal(own.at[i].value,
                       tw_stage_instantiate(arena, factoring->whole, wanted.at[i].value,
                                            tw_axes_to_indices(arena, kept), factoring->point)))
      return false;
  return own.count == wanted.count;
}

/* Over all of its last axis, `partial` must take each term of `whole` once. */
static bool check_partial(TwProver *prover, const TwFactoring *factoring) {
  TwArena *arena = prover->arena;
  const TwStage *whole = factoring->whole, *partial = factoring->partial;
  int rank = whole->axes.count;
  TwAccessSite *start = tw_clone(arena, TwAccessSite, &prover->top);
  TwAxes kept = {.at = partial->axes.at, rank};
  tw_site_enter_axes(prover, start, partial, kept);
  TwAccessSite *site = tw_clone(arena, TwAccessSite, start);
  tw_site_enter_axes(prover, site, partial, (TwAxes){.at = partial->axes.at + rank, 1});
  tw_site_enter_axes(prover, site, partial, partial->reduction_axes);
  for (int i = 0; i < partial->conditions.count; i++)
    site->domain = tw_set_keep(arena, tw_affine_narrow(&site->affine, isl_set_copy(site->domain),
                                                       partial->conditions.at[i], true));
  TwClaim claim = {.tensor = whole->tensor, tw_axes_to_indices(arena, kept), factoring->point};
  TermsList list = {0};
  return list_terms(prover, whole, site, &claim, &list) &&
         check_complete(prover, whole, start, &claim, list, rank) &&
         check_once(prover, whole, list, rank) &&
         tw_check_same_value(
             prover, site, partial->value,
             tw_stage_instantiate(arena, whole, whole->value, claim.element, claim.point));
}

bool tw_apply_factoring(TwProver *prover, const TwFactoring *factoring) {
  const TwTensor *partial = factoring->partial->tensor;
  TwTensorDefinition *definition = tw_prover_find_definition(prover, factoring->whole->tensor);
  isl_ctx_reset_operations(prover->ctx);
  if (!definition || definition->stage != factoring->whole ||
      tw_prover_find_definition(prover, partial) || !is_merge(prover->arena, factoring) ||
      !has_ends_of_whole(prover->arena, factoring))
    return tw_reject_site(prover, &prover->top,
                          tw_arena_printf(prover->arena, _("%s is not a factoring of %s."),
                                          partial->name, factoring->whole->tensor->name));
  if (!check_partial(prover, factoring))
    return false;
  definition->stage = factoring->merge;
  g_hash_table_insert(prover->definitions, (void *)partial,
                      tw_clone(prover->arena, TwTensorDefinition,
                               &(TwTensorDefinition){.stage = factoring->partial}));
  return true;
}
