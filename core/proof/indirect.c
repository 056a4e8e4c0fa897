/* What a buffer holds is not in the sets, so they cannot show that T[slot[i]] is in bounds. But no
 * kernel is accepted until bounds.c has shown that its own reads are, and values.c shows that a
 * load of the nest is the read that the definition of the claimed element makes. That leaves the
 * loads that no definition makes:
 *
 * - Those of padding. In Out[i, j] = T[Slot[i], j] with j padded, the first index is the one that
 *   an iteration with a real j has, if nothing writes Slot in between.
 * - The arguments of a call, which are evaluated before it. Its description repeats them, unless
 *   its loops are empty. */
#include "core/proof/indirect.h"

#include "core/ir/walk.h"
#include "core/proof/canonical.h"
#include "core/proof/data-bounds.h"
#include "core/proof/strides.h"

bool tw_expr_reads_indirectly(TwArena *arena, const TwExpr *expr) {
  TwGuardedLoads loads = tw_list_guarded_loads(arena, expr);
  for (int i = 0; i < loads.count; i++)
    if (tw_load_is_indirect(loads.at[i]))
      return true;
  return false;
}

bool tw_site_follows_data(const TwProver *prover, const TwAccessSite *site) {
  const TwClaim *claim = site->store ? site->store->store.claim : NULL;
  const TwTensorDefinition *definition =
      claim ? tw_prover_find_definition(prover, claim->tensor) : NULL;
  return definition && site->origin.role == TW_ROLE_UPDATE &&
         definition->stage->data_ends.count > 0;
}

bool tw_site_claims_real_elements(const TwProver *prover, const TwAccessSite *site, isl_set *live) {
  const TwClaim *claim = site->store->store.claim;
  TwGuardedLoads loads =
      tw_list_guarded_loads(prover->arena, tw_load(prover->arena, claim->tensor, claim->element));
  for (int i = 0; i < loads.count; i++) {
    const TwExpr *load = loads.at[i].load;
    TwAffine affine = site->affine;
    isl_set *where = tw_narrow_by_strides(
        &affine, tw_narrow_to_load(&affine, isl_set_copy(live), loads.at[i]), load->args);
    if (!tw_set_is_empty(tw_narrow_to_outside(&affine, where, load->args, load->tensor->shape)) &&
        !(tw_load_is_indirect(loads.at[i]) &&
          tw_load_stays_inside(prover->kernel, site->affine, live, loads.at[i])))
      return false;
  }
  return true;
}

static bool follow_from(TwArena *arena, TwGuards wanted, TwGuards given) {
  for (int i = 0; i < wanted.count; i++) {
    bool is_given = false;
    for (int j = 0; !is_given && j < given.count; j++)
      is_given = given.at[j].truth == wanted.at[i].truth &&
                 tw_same_canonical(arena, given.at[j].test, wanted.at[i].test);
    if (!is_given)
      return false;
  }
  return true;
}

bool tw_expr_makes_read(TwArena *arena, const TwExpr *expr, const TwExpr *load, TwGuards guards) {
  TwGuardedLoads loads = tw_list_guarded_loads(arena, expr);
  for (int i = 0; i < loads.count; i++)
    if (tw_expr_equal(loads.at[i].load, load) && follow_from(arena, loads.at[i].guards, guards))
      return true;
  return false;
}

static isl_set *narrow_to_shape(TwAffine *affine, isl_set *where, TwExprs indices, TwExprs shape) {
  TwArena *arena = affine->arena;
  for (int i = 0; i < indices.count; i++) {
    where = tw_affine_narrow(affine, where,
                             tw_binary(arena, TW_OP_GE, indices.at[i], tw_int(arena, 0)), true);
    where = tw_affine_narrow(affine, where, tw_binary(arena, TW_OP_LT, indices.at[i], shape.at[i]),
                             true);
  }
  return where;
}

isl_set *tw_narrow_to_inside(TwAffine *affine, isl_set *where, TwExprs indices, TwExprs shape) {
  TwArena *arena = affine->arena;
  for (int i = 0; i < indices.count; i++) {
    TwGuardedLoads inner = tw_list_guarded_loads(arena, indices.at[i]);
    for (int l = 0; l < inner.count; l++) {
      const TwExpr *load = inner.at[l].load;
      if (inner.at[l].guards.count == 0 && tw_exprs_need_data(load->args))
        where = narrow_to_shape(affine, where, load->args, load->tensor->shape);
    }
  }
  return narrow_to_shape(affine, where, indices, shape);
}

static bool check_indices(TwProver *prover, const TwAccessSite *site, isl_set *where,
                          TwGuardedLoad load, TwExprs indices, TwExprs shape) {
  const TwTensor *tensor = load.load->tensor;
  TwAffine affine = site->affine;
  isl_set *outside = tw_narrow_to_outside(
      &affine, tw_narrow_to_load(&affine, isl_set_copy(where), load), indices, shape);
  if (!tw_set_is_plainly_empty(outside))
    outside = tw_list_points(&affine, outside, load.load->args, (TwExprs){0});
  /* The data that would show it may never occur. */
  affine.is_inexact |= affine.unknowns.count > 0;
  return tw_require_none(prover, &affine,
                         (TwFault){.site = site, outside, tensor, site->loops.count},
                         _("The read of %s is out of bounds."), tensor->name);
}

bool tw_check_load_inside(TwProver *prover, const TwAccessSite *site, isl_set *where,
                          TwGuardedLoad load) {
  return check_indices(prover, site, where, load, load.load->args, load.load->tensor->shape);
}

/* How many of the site's loops are around some write of what `expr` loads. */
static int find_write_depth(TwArena *arena, const TwAccessSite *site, const TwExpr *expr) {
  TwExprs loads = tw_expr_list_loads(arena, expr);
  int depth = 0;
  for (int i = 0; i < loads.count; i++) {
    const TwProvedBuffer *buffer = tw_site_find_buffer(site, loads.at[i]->tensor);
    for (int w = 0; buffer && w < buffer->writes.count; w++)
      depth = MAX(depth, tw_sites_count_common_loops(site, buffer->writes.at[w]->site));
  }
  return depth;
}

/* The iterations of `padding` in which `index` and `guards` may be what they are in no live one. */
static isl_set *drop_twins(const TwAccessSite *site, isl_set *padding, isl_set *live,
                           const TwExpr *index, TwGuards guards) {
  TwArena *arena = site->affine.arena;
  TwExprs parts = {0};
  tw_append(arena, &parts, index);
  for (int i = 0; i < guards.count; i++)
    tw_append(arena, &parts, guards.at[i].test);
  int depth = 0;
  for (int i = 0; i < parts.count; i++)
    depth = MAX(depth, find_write_depth(arena, site, parts.at[i]));
  isl_set *twins = isl_set_copy(live);
  for (int level = depth; level < site->loops.count; level++)
    if (!tw_exprs_use_var(parts, site->loops.at[level]->var))
      twins = isl_set_eliminate(twins, isl_dim_set, level, 1);
  return isl_set_subtract(isl_set_copy(padding), twins);
}

bool tw_check_indirect_padding(TwProver *prover, const TwAccessSite *site) {
  TwArena *arena = prover->arena;
  const TwClaim *claim = site->store->store.claim;
  const TwExpr *is_live = tw_and(arena, claim->live, claim->live_point);
  if (!is_live)
    return true;
  TwAffine affine = site->affine;
  g_autoptr(isl_set) live = tw_affine_narrow(&affine, isl_set_copy(site->domain), is_live, true);
  g_autoptr(isl_set) padding =
      tw_affine_narrow(&affine, isl_set_copy(site->domain), is_live, false);
  TwGuardedLoads loads = tw_list_guarded_loads(arena, site->store->store.value);
  for (int i = 0; i < loads.count; i++) {
    const TwExpr *load = loads.at[i].load;
    for (int d = 0; tw_load_is_indirect(loads.at[i]) && d < load->args.count; d++) {
      g_autoptr(isl_set) rest =
          drop_twins(site, padding, live, load->args.at[d], loads.at[i].guards);
      if (!check_indices(prover, site, rest, loads.at[i], TW_EXPRS(load->args.at[d]),
                         TW_EXPRS(load->tensor->shape.at[d])))
        return false;
    }
  }
  return tw_require_affine(prover, &affine);
}

static bool may_be_empty(const TwAccessSite *site, const TwStmt *described) {
  TwArena *arena = site->affine.arena;
  TwStmts loops = tw_stmt_list(arena, described, TW_STMT_FOR);
  for (int i = 0; i < loops.count; i++) {
    TwAffine affine = site->affine;
    const TwExpr *is_empty = tw_binary(arena, TW_OP_LE, loops.at[i]->loop.end, tw_int(arena, 0));
    if (!tw_set_is_empty(tw_affine_narrow(&affine, isl_set_copy(site->domain), is_empty, true)))
      return true;
  }
  return false;
}

static bool is_repeated(const TwAccessSite *site, const TwStmt *described, const TwExpr *argument) {
  TwArena *arena = site->affine.arena;
  TwStmts stores = tw_stmt_list(arena, described, TW_STMT_STORE);
  const TwExpr *value = stores.at[stores.count - 1]->store.value;
  TwGuardedLoads loads = tw_list_guarded_loads(arena, argument);
  for (int i = 0; i < loads.count; i++)
    if (!tw_expr_makes_read(arena, value, loads.at[i].load, loads.at[i].guards))
      return false;
  return !may_be_empty(site, described);
}

TwExprs tw_drop_repeated_arguments(const TwAccessSite *site, const TwStmt *described,
                                   TwExprs arguments) {
  TwArena *arena = site->affine.arena;
  TwExprs kept = {0};
  for (int i = 0; i < arguments.count; i++)
    if (!tw_expr_reads_indirectly(arena, arguments.at[i]) ||
        !is_repeated(site, described, arguments.at[i]))
      tw_append(arena, &kept, arguments.at[i]);
  return kept;
}
