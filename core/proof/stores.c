/* With the claim S[i] at the point k, and the definition S[i] = sum(k < n, A[i, k]), an init must
 * store 0, an update s[i] + A[i, k] where s[i] is the address that it writes, and a copy or a
 * border's fill S[i].
 * values.c matches the expressions. A padded term of a reduction must evaluate to the identity,
 * given that its reads see filled zeros. */
#include "core/proof/stores.h"

#include "core/ir/walk.h"
#include "core/proof/canonical.h"
#include "core/proof/expansion.h"
#include "core/proof/indirect.h"
#include "core/proof/reads.h"
#include "core/proof/values.h"

static bool reads_zero(TwValueMatcher matcher, const TwExpr *load) {
  TwProvedBuffer *buffer = tw_site_find_buffer(matcher.site, load->tensor);
  if (!buffer)
    return false;
  TwAffine affine = matcher.site->affine;
  isl_set *where = isl_set_copy(matcher.where);
  if (matcher.is_indirect)
    where = tw_narrow_to_inside(&affine, where, load->args, load->tensor->shape);
  isl_set *points = tw_list_points(&affine, where, load->args, (TwExprs){0});
  TwAccess read = {matcher.site, buffer, .points = tw_set_keep(matcher.prover->arena, points)};
  return tw_check_read(matcher.prover, &affine, &read);
}

/* The value of a term whose reads see filled zeros, if that is enough to tell. */
static bool evaluate_padding(TwValueMatcher matcher, const TwExpr *expr, TwValue *value) {
  const TwExpr *const *args = expr->args.at;
  *value = expr->op == TW_OP_CONST ? expr->value : (TwValue){0};
  if (expr->op == TW_OP_LOAD)
    return reads_zero(matcher, expr);
  if (expr->args.count == 0 || tw_op_is(expr->op, TW_OPS_OPAQUE))
    return expr->op == TW_OP_CONST;
  TwValue a, b = {0};
  bool knows_a = evaluate_padding(matcher, args[0], &a);
  if (expr->op == TW_OP_SELECT)
    return knows_a && evaluate_padding(matcher, args[a.i ? 1 : 2], value);
  bool knows_b = expr->args.count == 1 || evaluate_padding(matcher, args[1], &b);
  if (knows_a && knows_b) {
    *value = tw_op_is(expr->op, TW_OPS_CONVERSION)
                 ? tw_value_convert(expr->op, args[0]->type, expr->type, a)
                 : tw_op_apply(expr->op, args[0]->type, a, b);
    return true;
  }
  /* Not so for floats, where the other factor may be infinite. */
  bool absorbs = expr->op == TW_OP_MUL || expr->op == TW_OP_BIT_AND || expr->op == TW_OP_AND;
  return absorbs && !tw_type_is_float(expr->type) && ((knows_a && !a.i) || (knows_b && !b.i));
}

static bool is_identity(const TwStage *stage, TwValue value) {
  TwType type = stage->tensor->type;
  return tw_op_apply(TW_OP_EQ, type, value, tw_reducer_identity(stage->reducer, type)).i;
}

static TwValueMatcher narrow(TwValueMatcher matcher, const TwExpr *condition, bool truth) {
  TwAffine affine = matcher.site->affine;
  if (condition)
    matcher.where =
        tw_set_keep(matcher.prover->arena,
                    tw_affine_narrow(&affine, isl_set_copy(matcher.where), condition, truth));
  return matcher;
}

static bool check_padding(TwValueMatcher matcher, const TwStage *stage, const TwExpr *term) {
  TwValue value;
  return (evaluate_padding(matcher, term, &value) && is_identity(stage, value)) ||
         tw_require_none(matcher.prover, NULL,
                         (TwFault){.site = matcher.site, isl_set_copy(matcher.where)},
                         _("The padding of %s can change its result."), stage->tensor->name);
}

/* The simplifier may spell the address that is read and the one that is written differently. */
static bool check_reads_target(TwValueMatcher matcher, const TwExpr *load) {
  const TwStmt *store = matcher.site->store;
  if (load->op != TW_OP_LOAD || load->tensor != store->store.buffer)
    return tw_require_unevaluated(matcher, load);
  for (int i = 0; i < load->args.count; i++) {
    const TwExpr *read = load->args.at[i], *written = store->store.indices.at[i];
    if (tw_expr_equal(read, written))
      continue;
    if (tw_expr_needs_data(read) || tw_expr_needs_data(written))
      return tw_require_unevaluated(matcher, load);
    if (!tw_match_index(matcher, read, written))
      return false;
  }
  return true;
}

static bool check_update(TwValueMatcher matcher, const TwStage *stage, const TwExpr *element) {
  TwArena *arena = matcher.prover->arena;
  const TwStmt *store = matcher.site->store;
  const TwClaim *claim = store->store.claim;
  const TwExpr *value = store->store.value;
  if (value->op != stage->reducer)
    return tw_require_unevaluated(matcher, value);
  TwValueMatcher accumulator = matcher;
  accumulator.is_partial = true;
  const TwExpr *term = tw_stage_instantiate(
      arena, stage, tw_expand_inlined(matcher.prover, stage->value), claim->element, claim->point);
  return check_reads_target(matcher, value->args.at[0]) &&
         tw_match_value(accumulator, value->args.at[0], element) &&
         tw_match_value(narrow(matcher, claim->live_point, true), value->args.at[1], term) &&
         (!claim->live_point ||
          check_padding(narrow(matcher, claim->live_point, false), stage, value->args.at[1]));
}

static bool writes_partial_result(const TwAccessSite *site) {
  TwAccesses writes = tw_site_find_buffer(site, site->store->store.buffer)->writes;
  for (int i = 0; i < writes.count; i++)
    if (writes.at[i]->site == site && writes.at[i]->is_partial)
      return true;
  return false;
}

void tw_find_copied_zeros(TwProver *prover, const TwAccessSite *site) {
  const TwStmt *store = site->store;
  if (site->origin.role != TW_ROLE_COPY || !store->store.claim->live ||
      store->store.value->op != TW_OP_LOAD ||
      tw_expr_reads_indirectly(prover->arena, store->store.value) ||
      !tw_prover_checks(prover, store->store.claim->tensor))
    return;
  TwFault before = prover->fault;
  TwValueMatcher matcher = {prover, site, .where = site->domain};
  bool is_zero = reads_zero(narrow(matcher, store->store.claim->live, false), store->store.value);
  prover->fault = before;
  TwAccesses writes = tw_site_find_buffer(site, store->store.buffer)->writes;
  for (int i = 0; i < writes.count; i++)
    writes.at[i]->is_zero |= is_zero && writes.at[i]->site == site && !writes.at[i]->tensor;
}

bool tw_check_store(TwProver *prover, const TwAccessSite *site) {
  TwArena *arena = prover->arena;
  const TwClaim *claim = site->store->store.claim;
  const TwExpr *value = site->store->store.value;
  if (!claim)
    return true;
  isl_ctx_reset_operations(prover->ctx);
  g_autoptr(GHashTable) matched = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  TwValueMatcher matcher =
      narrow((TwValueMatcher){prover, site, site->domain, .matched = matched}, claim->live, true);
  matcher.is_indirect =
      tw_site_follows_data(prover, site) || tw_expr_reads_indirectly(arena, value);
  matcher.is_in_kernel = true;
  if (matcher.is_indirect && !tw_check_indirect_padding(prover, site))
    return false;
  const TwTensorDefinition *definition = tw_prover_find_definition(prover, claim->tensor);
  const TwExpr *element = tw_load(arena, claim->tensor, claim->element);
  switch (site->origin.role) {
  case TW_ROLE_COMPUTE:
    /* Only the live iterations are matched, and they take this branch. */
    if (value->op == TW_OP_SELECT && tw_expr_equal(value->args.at[0], claim->live))
      value = value->args.at[1];
    return tw_match_value(matcher, value,
                          tw_stage_instantiate(arena, definition->stage,
                                               tw_expand_inlined(prover, definition->stage->value),
                                               claim->element, (TwExprs){0}));
  case TW_ROLE_INIT:
    return (value->op == TW_OP_CONST && is_identity(definition->stage, value->value)) ||
           tw_require_unevaluated(matcher, value);
  case TW_ROLE_UPDATE: return check_update(matcher, definition->stage, element);
  default:
    matcher.is_partial = writes_partial_result(site);
    return tw_match_value(matcher, value, tw_expand_inlined(prover, element));
  }
}
