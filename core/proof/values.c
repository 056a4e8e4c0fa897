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
 * inside the call of an intrinsic may operands commute. A padded term of a reduction must
 * evaluate to the identity, given that its reads see filled zeros. */
#include "core/proof/values.h"

#include "core/ir/equal.h"
#include "core/ir/walk.h"
#include "core/ir/widening.h"
#include "core/proof/canonical.h"
#include "core/proof/congruence.h"
#include "core/proof/data-bounds.h"
#include "core/proof/gathers.h"
#include "core/proof/indirect.h"
#include "core/proof/late-reads.h"
#include "core/proof/reads.h"
#include "core/proof/strides.h"
#include "core/proof/windows.h"

/* `actual` expressions load from buffers, and `wanted` ones from the kernel's tensors. */
typedef struct {
  TwProver *prover;
  const TwAccessSite *site;
  isl_set *where;
  TwGuards guards;
  bool is_partial;
  bool is_indirect;    /* the store has loads whose bounds sites.c has left open */
  bool is_in_kernel;   /* the wanted reads are those that the claimed element's definition makes */
  GHashTable *matched; /* from loads outside all guards to what they stand for */
} Matcher;

static bool match(Matcher matcher, const TwExpr *actual, const TwExpr *wanted);

static isl_set *narrow_to_guards(Matcher matcher, TwAffine *affine, const TwExpr *wanted) {
  return tw_narrow_to_load(affine, isl_set_copy(matcher.where),
                           (TwGuardedLoad){wanted, matcher.guards});
}

static bool require_none(Matcher matcher, const TwAffine *affine, isl_set *iterations) {
  return tw_require_none(matcher.prover, affine, (TwFault){.site = matcher.site, iterations},
                         _("The value that %s stores is not its definition."),
                         tw_site_get_name(matcher.site));
}

/* What is never evaluated may be anything. */
static bool differ(Matcher matcher, const TwExpr *wanted) {
  TwAffine affine = matcher.site->affine;
  return require_none(matcher, &affine, narrow_to_guards(matcher, &affine, wanted));
}

typedef struct {
  Matcher matcher;
  const TwExpr *wanted;
  bool has_failed;
} Resolver;

static bool is_same_source(const TwTensor *buffer, const TwTensor *tensor) {
  return tw_tensor_held(buffer) == tensor || tw_tables_equal(buffer, tensor);
}

static const TwExpr *expand_inlined(TwProver *prover, const TwExpr *expr);

/* The definition of the element that `load` reads; NULL for a given tensor or a reduction. */
static const TwExpr *define_element(TwProver *prover, const TwExpr *load) {
  TwTensorDefinition *definition = tw_prover_find_definition(prover, load->tensor);
  if (!definition || definition->is_expanding || definition->stage->reduction_axes.count > 0)
    return NULL;
  definition->is_expanding = true;
  const TwExpr *value = expand_inlined(prover, definition->stage->value);
  definition->is_expanding = false;
  return tw_stage_instantiate(prover->arena, definition->stage, value, load->args, (TwExprs){0});
}

typedef struct {
  TwProver *prover;
  TwExprs present; /* the loads of the actual expression */
} Absence;

static const TwExpr *expand_if_absent(const TwExpr *expr, void *data) {
  const Absence *absence = data;
  if (expr->op != TW_OP_LOAD)
    return NULL;
  for (int i = 0; i < absence->present.count; i++)
    if (is_same_source(absence->present.at[i]->tensor, expr->tensor))
      return expr;
  const TwExpr *value = define_element(absence->prover, expr);
  if (!value)
    return expr;
  TwTensorDefinition *definition = tw_prover_find_definition(absence->prover, expr->tensor);
  definition->is_expanding = definition->stage->recurrence != 0;
  value = tw_expr_rewrite(
      value, &(TwRewriter){absence->prover->arena, .before_expr = expand_if_absent, .data = data});
  definition->is_expanding = false;
  return value;
}

/* Puts its definition for each stage that `wanted` loads, and `actual` does not. */
static const TwExpr *expand_absent(TwProver *prover, const TwExpr *actual, const TwExpr *wanted) {
  Absence absence = {prover, tw_expr_list_loads(prover->arena, actual)};
  return tw_expr_rewrite(
      wanted, &(TwRewriter){prover->arena, .before_expr = expand_if_absent, .data = &absence});
}

static const TwExpr *resolve_load(Resolver *resolver, Matcher matcher, const TwExpr *load) {
  TwExprs candidates = tw_expr_list_loads(matcher.prover->arena, resolver->wanted);
  bool is_tried = false;
  for (int i = 0; i < candidates.count; i++) {
    if (!is_same_source(load->tensor, candidates.at[i]->tensor))
      continue;
    Matcher inner = matcher;
    inner.is_in_kernel =
        matcher.is_in_kernel && tw_expr_makes_read(matcher.prover->arena, resolver->wanted,
                                                   candidates.at[i], matcher.guards);
    if (match(inner, load, candidates.at[i]))
      return candidates.at[i];
    is_tried = true;
  }
  resolver->has_failed |= is_tried || !differ(matcher, load);
  return load;
}

/* Replaces each load in an index by the one of the definition that it stands for, so that both
 * become one unknown. */
static const TwExpr *resolve(Resolver *resolver, Matcher matcher, const TwExpr *expr) {
  TwArena *arena = matcher.prover->arena;
  if (resolver->has_failed || expr->args.count + (expr->op == TW_OP_LOAD) == 0)
    return expr;
  if (expr->op == TW_OP_LOAD)
    return resolve_load(resolver, matcher, expr);
  TwExprs args = tw_list_copy(arena, expr->args);
  for (int i = 0; i < args.count; i++) {
    Matcher inner = matcher;
    inner.guards = tw_guards_enter(arena, matcher.guards, expr->op, args.at[0], i);
    args.at[i] = resolve(resolver, inner, args.at[i]);
  }
  return tw_expr_with_args(arena, expr, args);
}

static const TwExpr *resolve_index(Matcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  Resolver resolver = {matcher, wanted, false};
  matcher.is_partial = false;
  actual = tw_expr_needs_data(actual) ? resolve(&resolver, matcher, actual) : actual;
  return resolver.has_failed ? NULL : actual;
}

static bool match_index(Matcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  TwArena *arena = matcher.prover->arena;
  if (tw_expr_needs_data(wanted))
    wanted = expand_absent(matcher.prover, actual, wanted);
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
static bool is_known_inside(Matcher matcher, const TwExpr *wanted) {
  return matcher.is_in_kernel &&
         (tw_site_follows_data(matcher.prover, matcher.site) ||
          tw_load_is_indirect((TwGuardedLoad){wanted, matcher.guards})) &&
         tw_site_claims_real_elements(matcher.prover, matcher.site, matcher.where);
}

/* As its bounds are, the order of a read that the kernel makes is known, whatever the data. */
static isl_set *narrow_to_earlier(Matcher matcher, TwAffine *affine, isl_set *where,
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

static bool match_buffer_load(Matcher matcher, TwProvedBuffer *buffer, const TwExpr *actual,
                              const TwExpr *wanted) {
  TwArena *arena = matcher.prover->arena;
  TwExprs element = tw_list_copy(arena, wanted->args);
  for (int i = 0; i < element.count; i++)
    if (!buffer->is_gathered && tw_expr_needs_data(element.at[i]))
      element.at[i] = expand_absent(matcher.prover, actual, element.at[i]);
  wanted = tw_expr_with_args(arena, wanted, element);
  TwExprs address = tw_list_copy(arena, actual->args);
  for (int i = 0; i < address.count; i++)
    if (!(address.at[i] = resolve_index(matcher, address.at[i], wanted)))
      return false;
  TwAffine affine = matcher.site->affine;
  isl_set *where = narrow_to_guards(matcher, &affine, wanted);
  for (int i = 0; i < address.count; i++)
    if (tw_expr_has_op(address.at[i], TW_OPS_CONVERSION))
      address.at[i] = tw_share_unknowns(affine, where, address.at[i], wanted);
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

static bool match_load(Matcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  const TwExpr *known = g_hash_table_lookup(matcher.matched, actual);
  if (known && tw_expr_equal(known, wanted))
    return true;
  if (!is_same_source(actual->tensor, wanted->tensor))
    return differ(matcher, wanted);
  TwProvedBuffer *buffer = tw_site_find_buffer(matcher.site, actual->tensor);
  if (buffer && !match_buffer_load(matcher, buffer, actual, wanted))
    return false;
  for (int i = 0; !buffer && i < actual->args.count; i++)
    if (!match_index(matcher, actual->args.at[i], wanted->args.at[i]))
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
static bool match_commuted(Matcher matcher, const TwExpr *actual, const TwExpr *wanted) {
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
    return differ(matcher, wanted);
  for (int i = 0; i < mine.count; i++) {
    int partner = i;
    while (partner < theirs.count && !match(matcher, mine.at[i], theirs.at[partner]))
      partner++;
    if (partner == theirs.count)
      return false;
    theirs.at[partner] = theirs.at[i];
  }
  return true;
}

static bool match_operation(Matcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  TwOp op = actual->op;
  const TwExpr *const *args = actual->args.at;
  bool is_lazy = op == TW_OP_AND || op == TW_OP_OR;
  if (matcher.site->is_in_call && op == wanted->op &&
      (is_lazy ? !tw_expr_needs_data(actual) : tw_op_is(op, TW_OPS_COMMUTE)))
    return match_commuted(matcher, actual, wanted);
  if (op != wanted->op && mirror(op) == wanted->op)
    return match(matcher, args[1], wanted->args.at[0]) &&
           match(matcher, args[0], wanted->args.at[1]);
  if (op != wanted->op || (tw_op_is(op, TW_OPS_OPAQUE) && op != TW_OP_CANDIDATE))
    return differ(matcher, wanted);
  for (int i = 0; i < actual->args.count; i++) {
    Matcher inner = matcher;
    inner.guards =
        tw_guards_enter(matcher.prover->arena, matcher.guards, op, wanted->args.at[0], i);
    if (!match(inner, args[i], wanted->args.at[i]))
      return false;
  }
  return true;
}

/* A description may spell in its own way an integer or a condition that only the loops decide. */
static bool is_same_function(Matcher matcher, const TwExpr *actual, const TwExpr *wanted) {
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

static bool match(Matcher matcher, const TwExpr *actual, const TwExpr *wanted) {
  actual = tw_strip_widening(actual);
  wanted = tw_strip_widening(wanted);
  if (actual->type != wanted->type &&
      !(tw_type_is_wide(actual->type) && tw_type_is_wide(wanted->type)))
    return differ(matcher, wanted);
  if (wanted->op == TW_OP_LOAD &&
      (actual->op != TW_OP_LOAD || !is_same_source(actual->tensor, wanted->tensor))) {
    const TwExpr *value = define_element(matcher.prover, wanted);
    if (value)
      return match(matcher, actual, value);
  }
  if (actual->op == TW_OP_LOAD && wanted->op == TW_OP_LOAD)
    return match_load(matcher, actual, wanted);
  if (have_same_offset(actual, wanted))
    return match(matcher, actual->args.at[0], wanted->args.at[0]);
  if (actual->type == TW_INDEX || wanted->type == TW_INDEX)
    return match_index(matcher, tw_cast(matcher.prover->arena, TW_INDEX, actual),
                       tw_cast(matcher.prover->arena, TW_INDEX, wanted));
  if (is_same_function(matcher, actual, wanted))
    return true;
  if (actual->args.count > 0 && actual->op != TW_OP_LOAD)
    return match_operation(matcher, actual, wanted);
  return tw_same_canonical(matcher.prover->arena, actual, wanted) || differ(matcher, wanted);
}

static const TwExpr *expand_load(const TwExpr *expr, void *data) {
  TwProver *prover = data;
  const TwTensorDefinition *definition =
      expr->op == TW_OP_LOAD ? tw_prover_find_definition(prover, expr->tensor) : NULL;
  const TwExpr *value = definition && !definition->is_loaded ? define_element(prover, expr) : NULL;
  return value ? value : expr;
}

static const TwExpr *expand_inlined(TwProver *prover, const TwExpr *expr) {
  return tw_expr_rewrite(expr,
                         &(TwRewriter){prover->arena, .after_expr = expand_load, .data = prover});
}

static bool reads_zero(Matcher matcher, const TwExpr *load) {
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
static bool evaluate_padding(Matcher matcher, const TwExpr *expr, TwValue *value) {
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

static Matcher narrow(Matcher matcher, const TwExpr *condition, bool truth) {
  TwAffine affine = matcher.site->affine;
  if (condition)
    matcher.where =
        tw_set_keep(matcher.prover->arena,
                    tw_affine_narrow(&affine, isl_set_copy(matcher.where), condition, truth));
  return matcher;
}

static bool check_padding(Matcher matcher, const TwStage *stage, const TwExpr *term) {
  TwValue value;
  return (evaluate_padding(matcher, term, &value) && is_identity(stage, value)) ||
         tw_require_none(matcher.prover, NULL,
                         (TwFault){.site = matcher.site, isl_set_copy(matcher.where)},
                         _("The padding of %s can change its result."), stage->tensor->name);
}

/* The simplifier may spell the address that is read and the one that is written differently. */
static bool check_reads_target(Matcher matcher, const TwExpr *load) {
  const TwStmt *store = matcher.site->store;
  if (load->op != TW_OP_LOAD || load->tensor != store->store.buffer)
    return differ(matcher, load);
  for (int i = 0; i < load->args.count; i++) {
    const TwExpr *read = load->args.at[i], *written = store->store.indices.at[i];
    if (tw_expr_equal(read, written))
      continue;
    if (tw_expr_needs_data(read) || tw_expr_needs_data(written))
      return differ(matcher, load);
    if (!match_index(matcher, read, written))
      return false;
  }
  return true;
}

static bool check_update(Matcher matcher, const TwStage *stage, const TwExpr *element) {
  TwArena *arena = matcher.prover->arena;
  const TwStmt *store = matcher.site->store;
  const TwClaim *claim = store->store.claim;
  const TwExpr *value = store->store.value;
  if (value->op != stage->reducer)
    return differ(matcher, value);
  Matcher accumulator = matcher;
  accumulator.is_partial = true;
  const TwExpr *term = tw_stage_instantiate(
      arena, stage, expand_inlined(matcher.prover, stage->value), claim->element, claim->point);
  return check_reads_target(matcher, value->args.at[0]) &&
         match(accumulator, value->args.at[0], element) &&
         match(narrow(matcher, claim->live_point, true), value->args.at[1], term) &&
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

bool tw_check_store(TwProver *prover, const TwAccessSite *site) {
  TwArena *arena = prover->arena;
  const TwClaim *claim = site->store->store.claim;
  const TwExpr *value = site->store->store.value;
  if (site->origin.role == TW_ROLE_FILL)
    return true;
  isl_ctx_reset_operations(prover->ctx);
  g_autoptr(GHashTable) matched = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  Matcher matcher =
      narrow((Matcher){prover, site, site->domain, .matched = matched}, claim->live, true);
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
    return match(matcher, value,
                 tw_stage_instantiate(arena, definition->stage,
                                      expand_inlined(prover, definition->stage->value),
                                      claim->element, (TwExprs){0}));
  case TW_ROLE_INIT:
    return (value->op == TW_OP_CONST && is_identity(definition->stage, value->value)) ||
           differ(matcher, value);
  case TW_ROLE_UPDATE: return check_update(matcher, definition->stage, element);
  default:
    matcher.is_partial = writes_partial_result(site);
    return match(matcher, value, expand_inlined(prover, element));
  }
}

bool tw_check_same_value(TwProver *prover, const TwAccessSite *site, const TwExpr *actual,
                         const TwExpr *wanted) {
  g_autoptr(GHashTable) matched = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  return match((Matcher){prover, site, site->domain, .matched = matched}, actual, wanted);
}
