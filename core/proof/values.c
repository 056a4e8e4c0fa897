/* Matches the value of a store against the definition of its claimed element, by walking both
 * trees together. With the claim Q[4 * io + ii] and the definition Q[i] = P[i] + A[i + 1]:
 *
 *   actual   p[ii]          + A[ii + 4 * io + 1]
 *   wanted   P[4 * io + ii] + A[(4 * io + ii) + 1]
 *
 * Operations must be the same, so nothing is assumed of the algebra of floats. Indices of inputs
 * must be equal in every iteration, which isl decides if their canonical forms differ. A load
 * from a buffer gives a read, here "p[ii] holds P[4 * io + ii]", for reads.c to check. Under a
 * select, `and` or `or`, all this is asked only where the operand is evaluated.
 *
 * A stage that the nest never loads was inlined, so its definition is substituted first. So is,
 * later, that of a stage which the nest loads only elsewhere, as from a copy of it. Only
 * inside the call of an intrinsic may operands commute, and are constants applied (constants.c). */
#include "core/proof/values.h"

#include "core/ir/walk.h"
#include "core/ir/widening.h"
#include "core/proof/canonical.h"
#include "core/proof/congruence.h"
#include "core/proof/constants.h"
#include "core/proof/data-bounds.h"
#include "core/proof/expansion.h"
#include "core/proof/gathers.h"
#include "core/proof/indirect.h"
#include "core/proof/late-reads.h"
#include "core/proof/reads.h"
#include "core/proof/strides.h"
#include "core/proof/windows.h"

static isl_set *narrow_to_guards(TwValueMatcher matcher, TwAffine *affine, const TwExpr *wanted) {
  return tw_narrow_to_load(affine, isl_set_copy(matcher.where),
                           (TwGuardedLoad){wanted, matcher.guards});
}

static bool require_none(TwValueMatcher matcher, const TwAffine *affine, isl_set *iterations) {
  return tw_require_none(matcher.prover, affine, (TwFault){.site = matcher.site, iterations},
                         _("The value that %s stores is not its definition."),
                         tw_site_get_name(matcher.site));
}

bool tw_require_unevaluated(TwValueMatcher matcher, const TwExpr *wanted) {
  TwAffine affine = matcher.site->affine;
  return require_none(matcher, &affine, narrow_to_guards(matcher, &affine, wanted));
}

typedef struct {
  TwValueMatcher matcher;
  const TwExpr *wanted;
  bool has_failed;
} Resolver;

static const TwExpr *resolve_load(Resolver *resolver, TwValueMatcher matcher, const TwExpr *load) {
  TwExprs candidates = tw_expr_list_loads(matcher.prover->arena, resolver->wanted);
  bool is_tried = false;
  for (int i = 0; i < candidates.count; i++) {
    if (!tw_buffer_stands_for(load->tensor, candidates.at[i]->tensor))
      continue;
    TwValueMatcher inner = matcher;
    inner.is_in_kernel =
        matcher.is_in_kernel && tw_expr_makes_read(matcher.prover->arena, resolver->wanted,
                                                   candidates.at[i], matcher.guards);
    if (tw_match_value(inner, load, candidates.at[i]))
      return candidates.at[i];
    is_tried = true;
  }
  resolver->has_failed |= is_tried || !tw_require_unevaluated(matcher, load);
  return load;
}

/* Replaces each load in an index by the one of the definition that it stands for, so that both
 * become one unknown. */
static const TwExpr *resolve(Resolver *resolver, TwValueMatcher matcher, const TwExpr *expr) {
  TwArena *arena = matcher.prover->arena;
  if (resolver->has_failed || expr->args.count + (expr->op == TW_OP_LOAD) == 0)
    return expr;
  if (expr->op == TW_OP_LOAD)
    return resolve_load(resolver, matcher, expr);
  TwExprs args = tw_list_copy(arena, expr->args);
  for (int i = 0; i < args.count; i++) {
    TwValueMatcher inner = matcher;
    inner.guards = tw_guards_enter(arena, matcher.guards, expr->op, args.at[0], i);
    args.at[i] = resolve(resolver, inner, args.at[i]);
  }
  return tw_expr_with_args(arena, expr, args);
}

static const TwExpr *resolve_index(TwValueMatcher matcher, const TwExpr *actual,
                                   const TwExpr *wanted) {
  Resolver resolver = {matcher, wanted, false};
  matcher.is_partial = false;
  actual = tw_expr_needs_data(actual) ? resolve(&resolver, matcher, actual) : actual;
  return resolver.has_failed ? NULL : actual;
}

bool tw_match_index(TwValueMatcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  TwArena *arena = matcher.prover->arena;
  if (tw_expr_needs_data(wanted))
    wanted = tw_expand_absent(matcher.prover, actual, wanted);
  actual = resolve_index(matcher, actual, wanted);
  if (!actual || tw_same_canonical(arena, actual, wanted) ||
      tw_same_multiplied_out(arena, actual, wanted))
    return actual != NULL;
  TwAffine affine = matcher.site->affine;
  const TwExpr *differs = tw_binary(arena, TW_OP_NE, actual, wanted);
  isl_set *where = narrow_to_guards(matcher, &affine, differs);
  g_autoptr(isl_set) all = isl_set_copy(where);
  TwAffine before = affine;
  g_autoptr(isl_set) unequal = tw_affine_narrow(&affine, where, differs, true);
  if (affine.unknowns.count > 0 && isl_set_is_empty(unequal) != isl_bool_true &&
      tw_are_congruent(before, all, actual, wanted))
    return true;
  return require_none(matcher, &affine, g_steal_pointer(&unequal));
}

/* For a read whose bounds the sets cannot show. */
static bool is_known_inside(TwValueMatcher matcher, const TwExpr *wanted) {
  return matcher.is_in_kernel &&
         (tw_site_follows_data(matcher.prover, matcher.site) ||
          tw_load_is_indirect((TwGuardedLoad){wanted, matcher.guards})) &&
         tw_site_claims_real_elements(matcher.prover, matcher.site, matcher.where);
}

/* As its bounds are, the order of a read that the kernel makes is known, whatever the data. */
static isl_set *narrow_to_earlier(TwValueMatcher matcher, TwAffine *affine, isl_set *where,
                                  const TwExpr *wanted) {
  TwArena *arena = matcher.prover->arena;
  TwRole role = matcher.site->origin.role;
  if (matcher.is_partial || (role != TW_ROLE_COMPUTE && role != TW_ROLE_UPDATE))
    return where;
  const TwClaim *claim = matcher.site->store->store.claim;
  const TwExpr *test = tw_test_is_earlier(arena, matcher.prover->kernel, wanted,
                                          tw_load(arena, claim->tensor, claim->element));
  return test ? tw_affine_narrow(affine, where, test, true) : where;
}

/* In a loop of one iteration, T[i] and T[i + k] are one element, and a load of the address stands
 * for either. So the address, the element and the guards must have one unknown for both. */
static isl_set *unify_read(TwValueMatcher matcher, TwAffine *affine, isl_set *where,
                           TwExprs *address, TwExprs *element) {
  TwExprs parts = tw_list_copy(affine->arena, *element);
  for (int i = 0; i < address->count; i++)
    tw_append(affine->arena, &parts, address->at[i]);
  int first_guard = parts.count;
  for (int i = 0; i < matcher.guards.count; i++)
    tw_append(affine->arena, &parts, matcher.guards.at[i].test);
  parts = tw_unify_unknowns(*affine, where, parts);
  for (int i = 0; i < element->count; i++)
    element->at[i] = parts.at[i];
  for (int i = 0; i < address->count; i++)
    address->at[i] = parts.at[element->count + i];
  for (int i = 0; i < matcher.guards.count; i++)
    if (!tw_expr_equal(parts.at[first_guard + i], matcher.guards.at[i].test))
      where =
          tw_affine_narrow(affine, where, parts.at[first_guard + i], matcher.guards.at[i].truth);
  return where;
}

static bool match_buffer_load(TwValueMatcher matcher, TwProvedBuffer *buffer, const TwExpr *actual,
                              const TwExpr *wanted) {
  TwArena *arena = matcher.prover->arena;
  TwExprs element = tw_list_copy(arena, wanted->args);
  for (int i = 0; i < element.count; i++)
    if (!buffer->is_gathered && tw_expr_needs_data(element.at[i]))
      element.at[i] = tw_expand_absent(matcher.prover, actual, element.at[i]);
  wanted = tw_expr_with_args(arena, wanted, element);
  TwExprs address = tw_list_copy(arena, actual->args);
  for (int i = 0; i < address.count; i++)
    if (!(address.at[i] = resolve_index(matcher, address.at[i], wanted)))
      return false;
  TwAffine affine = matcher.site->affine;
  isl_set *where = narrow_to_guards(matcher, &affine, wanted);
  if (tw_expr_has_op(tw_expr_with_args(arena, actual, address), TW_OPS_CONVERSION)) {
    element = tw_list_copy(arena, element);
    where = unify_read(matcher, &affine, where, &address, &element);
    wanted = tw_expr_with_args(arena, wanted, element);
  }
  where = tw_narrow_by_strides(&affine, where, address);
  bool is_inside = is_known_inside(matcher, wanted);
  if (is_inside)
    where = narrow_to_earlier(matcher, &affine, where, wanted);
  bool is_window = is_inside && tw_reads_window(matcher.site, buffer, address);
  if (is_inside && (buffer->is_gathered || !is_window))
    where = tw_narrow_to_inside(&affine, where, element, wanted->tensor->shape);
  for (int i = 0; is_window && buffer->is_gathered && i < element.count; i++)
    where = tw_narrow_by_data(matcher.prover->kernel, &affine, where, element.at[i]);
  if (buffer->is_gathered &&
      !tw_check_gathered_element(matcher.prover, matcher.site, affine, isl_set_copy(where), buffer,
                                 address, element)) {
    isl_set_free(where);
    return false;
  }
  tw_set_keep(arena, where);
  TwAccess read = {matcher.site, buffer, wanted->tensor, .is_partial = matcher.is_partial};
  if (is_window && !buffer->is_gathered) {
    TwAffine loose = affine;
    TwFault before = matcher.prover->fault;
    read.points = tw_set_keep(arena, tw_list_window_points(matcher.prover->kernel, &loose,
                                                           isl_set_copy(where), address, wanted));
    if (tw_check_read(matcher.prover, &loose, &read))
      return true;
    if (!matcher.prover->fault.points)
      return false;
    /* A window has more points than the read, so only the read itself can refute. */
    matcher.prover->fault = before;
    where = tw_set_keep(
        arena, tw_narrow_to_inside(&affine, isl_set_copy(where), element, wanted->tensor->shape));
    for (int i = 0; i < element.count; i++)
      where = tw_set_keep(arena, tw_narrow_by_data(matcher.prover->kernel, &affine,
                                                   isl_set_copy(where), element.at[i]));
  }
  read.points =
      tw_set_keep(arena, tw_list_points(&affine, isl_set_copy(where), address,
                                        tw_name_in_buffer(arena, buffer, address, element)));
  return tw_check_read(matcher.prover, &affine, &read);
}

static bool match_load(TwValueMatcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  const TwExpr *known = g_hash_table_lookup(matcher.matched, actual);
  if (known && tw_expr_equal(known, wanted))
    return true;
  if (!tw_buffer_stands_for(actual->tensor, wanted->tensor))
    return tw_require_unevaluated(matcher, wanted);
  TwProvedBuffer *buffer = tw_site_find_buffer(matcher.site, actual->tensor);
  if (buffer && !match_buffer_load(matcher, buffer, actual, wanted))
    return false;
  for (int i = 0; !buffer && i < actual->args.count; i++)
    if (!tw_match_index(matcher, actual->args.at[i], wanted->args.at[i]))
      return false;
  if (!buffer && matcher.is_indirect && !is_known_inside(matcher, wanted) &&
      !tw_check_load_inside(matcher.prover, matcher.site, matcher.where,
                            (TwGuardedLoad){wanted, matcher.guards}))
    return false;
  if (matcher.guards.count == 0 && !matcher.is_partial)
    g_hash_table_insert(matcher.matched, (void *)actual, (void *)wanted);
  return true;
}

static TwOp mirror(TwOp op) {
  switch (op) {
  case TW_OP_LT: return TW_OP_GT;
  case TW_OP_LE: return TW_OP_GE;
  case TW_OP_GT: return TW_OP_LT;
  case TW_OP_GE: return TW_OP_LE;
  default: return op;
  }
}

/* The terms of a sum that are made of indices alone count as one, however they are grouped. */
static TwExprs merge_index_terms(TwArena *arena, TwExprs terms) {
  TwExprs merged = {0};
  const TwExpr *index = tw_int(arena, 0);
  for (int i = 0; i < terms.count; i++) {
    const TwExpr *term = tw_strip_widening(terms.at[i]);
    if (term->type == TW_INDEX && !tw_expr_needs_data(term))
      index = tw_add(arena, index, term);
    else
      tw_append(arena, &merged, term);
  }
  tw_append(arena, &merged, index);
  return merged;
}

/* Pairs the operands in any order. Brackets count only where they can change the result. */
static bool match_commuted(TwValueMatcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  TwArena *arena = matcher.prover->arena;
  TwOp op = actual->op;
  bool is_associative = !tw_op_is_comparison(op) &&
                        (!tw_type_is_float(actual->type) || op == TW_OP_MIN || op == TW_OP_MAX);
  TwExprs mine = is_associative ? tw_chain_operands(arena, (TwExprs){0}, actual, op) : actual->args;
  TwExprs theirs = is_associative ? tw_chain_operands(arena, (TwExprs){0}, wanted, op)
                                  : tw_list_copy(arena, wanted->args);
  if (op == TW_OP_ADD && tw_type_is_wide(actual->type)) {
    mine = merge_index_terms(arena, mine);
    theirs = merge_index_terms(arena, theirs);
  }
  if (mine.count != theirs.count)
    return tw_require_unevaluated(matcher, wanted);
  for (int i = 0; i < mine.count; i++) {
    int partner = i;
    while (partner < theirs.count && !tw_match_value(matcher, mine.at[i], theirs.at[partner]))
      partner++;
    if (partner == theirs.count)
      return false;
    theirs.at[partner] = theirs.at[i];
  }
  return true;
}

static bool match_operation(TwValueMatcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  TwOp op = actual->op;
  const TwExpr *const *args = actual->args.at;
  bool is_lazy = op == TW_OP_AND || op == TW_OP_OR;
  if (matcher.site->is_in_call && op == wanted->op &&
      (is_lazy ? !tw_expr_needs_data(actual) : tw_op_is(op, TW_OPS_COMMUTE)))
    return match_commuted(matcher, actual, wanted);
  if (op != wanted->op && mirror(op) == wanted->op)
    return tw_match_value(matcher, args[1], wanted->args.at[0]) &&
           tw_match_value(matcher, args[0], wanted->args.at[1]);
  if (op != wanted->op || (tw_op_is(op, TW_OPS_OPAQUE) && op != TW_OP_CANDIDATE))
    return tw_require_unevaluated(matcher, wanted);
  for (int i = 0; i < actual->args.count; i++) {
    TwValueMatcher inner = matcher;
    inner.guards =
        tw_guards_enter(matcher.prover->arena, matcher.guards, op, wanted->args.at[0], i);
    if (!tw_match_value(inner, args[i], wanted->args.at[i]))
      return false;
  }
  return true;
}

/* A description may spell in its own way an integer or a condition that only the loops decide. */
static bool is_same_function(TwValueMatcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  if (!matcher.site->is_in_call || actual->type != wanted->type || tw_type_is_wide(actual->type) ||
      tw_expr_needs_data(actual) || tw_expr_needs_data(wanted) || tw_expr_equal(actual, wanted))
    return false;
  TwAffine affine = matcher.site->affine;
  affine.wraps_exactly = true;
  const TwExpr *differs = tw_binary(affine.arena, TW_OP_NE, actual, wanted);
  return tw_set_is_empty(tw_affine_narrow(&affine, isl_set_copy(matcher.where), differs, true));
}

/* Both are an integer of data plus one constant. Such integers are best matched as values. */
static bool have_same_offset(const TwExpr *actual, const TwExpr *wanted) {
  if (actual->type != TW_INDEX || actual->op != wanted->op ||
      (actual->op != TW_OP_ADD && actual->op != TW_OP_SUB))
    return false;
  return actual->args.at[1]->op == TW_OP_CONST &&
         tw_expr_equal(actual->args.at[1], wanted->args.at[1]) &&
         actual->args.at[0]->op == TW_OP_CAST && wanted->args.at[0]->op == TW_OP_CAST;
}

/* A select by indices need not be made at run time, if the value is each arm where that is taken.
 */
static bool match_choice(TwValueMatcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  TwProver *prover = matcher.prover;
  TwFault before = prover->fault;
  if (actual->op == TW_OP_SELECT && match_operation(matcher, actual, wanted))
    return true;
  TwFault as_written = prover->fault;
  prover->fault = before;
  for (int i = 1; i <= 2; i++) {
    TwValueMatcher arm = matcher;
    arm.guards = tw_guards_enter(prover->arena, matcher.guards, wanted->op, wanted->args.at[0], i);
    if (tw_match_value(arm, actual, wanted->args.at[i]))
      continue;
    if (actual->op == TW_OP_SELECT && prover->fault.points)
      prover->fault = as_written;
    return false;
  }
  return true;
}

/* Applying constants can also part two sums that have the same terms, so it is tried second. */
static bool match_in_call(TwValueMatcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  TwProver *prover = matcher.prover;
  TwFault before = prover->fault;
  matcher.has_tried_constants = true;
  if (tw_match_value(matcher, actual, wanted))
    return true;
  const TwExpr *plainer[] = {tw_apply_constants(prover->arena, actual),
                             tw_apply_constants(prover->arena, wanted)};
  if (tw_expr_equal(plainer[0], actual) && tw_expr_equal(plainer[1], wanted))
    return false;
  if (prover->fault.points)
    prover->fault = before;
  return tw_match_value(matcher, plainer[0], plainer[1]);
}

bool tw_match_value(TwValueMatcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  if (matcher.site->is_in_call && !matcher.has_tried_constants)
    return match_in_call(matcher, actual, wanted);
  actual = tw_strip_widening(actual);
  wanted = tw_strip_widening(wanted);
  if (actual->type != wanted->type &&
      !(tw_type_is_wide(actual->type) && tw_type_is_wide(wanted->type)))
    return tw_require_unevaluated(matcher, wanted);
  if (wanted->op == TW_OP_LOAD &&
      (actual->op != TW_OP_LOAD || !tw_buffer_stands_for(actual->tensor, wanted->tensor))) {
    const TwExpr *value = tw_define_element(matcher.prover, wanted);
    matcher.has_tried_constants = false;
    if (value)
      return tw_match_value(matcher, actual, value);
  }
  if (actual->op == TW_OP_LOAD && wanted->op == TW_OP_LOAD)
    return match_load(matcher, actual, wanted);
  if (have_same_offset(actual, wanted))
    return tw_match_value(matcher, actual->args.at[0], wanted->args.at[0]);
  if (actual->type == TW_INDEX || wanted->type == TW_INDEX)
    return tw_match_index(matcher, tw_cast(matcher.prover->arena, TW_INDEX, actual),
                          tw_cast(matcher.prover->arena, TW_INDEX, wanted));
  if (is_same_function(matcher, actual, wanted))
    return true;
  if (wanted->op == TW_OP_SELECT && !tw_expr_needs_data(wanted->args.at[0]))
    return match_choice(matcher, actual, wanted);
  if (actual->args.count > 0 && actual->op != TW_OP_LOAD)
    return match_operation(matcher, actual, wanted);
  return tw_same_canonical(matcher.prover->arena, actual, wanted) ||
         tw_require_unevaluated(matcher, wanted);
}

bool tw_check_same_value(TwProver *prover, const TwAccessSite *site, const TwExpr *actual,
                         const TwExpr *wanted) {
  g_autoptr(GHashTable) matched = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  return tw_match_value((TwValueMatcher){prover, site, site->domain, .matched = matched}, actual,
                        wanted);
}
