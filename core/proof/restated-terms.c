/* Two terms of a reduction are equal if they have one value, under equivalent conditions, and are
 * the identity elsewhere. So each is taken apart:
 *
 *   i32(m[t] and P[t] == u8(b))                    1  where  m[t] and P[t] == u8(b)
 *   select(select(m[t], P[t], -1) == b, 1, 0)      1  where  select(m[t], P[t], -1) == b
 *
 * and isl compares the conditions, with an unknown for each load. The new term must also read only
 * what the old one does, or what is in bounds anyway. A stage that `extract` has made is put back
 * into the term, whose parts are then compared likewise, with 0 in place of the identity. */
#include "core/proof/restated-terms.h"

#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/proof/canonical.h"
#include "core/proof/data-bounds.h"

#include <math.h>

enum { MOST_UNFOLDINGS = 256 };

typedef struct {
  TwProver *prover;
  TwGuards conditions;
  int unfoldings;
  bool is_exact; /* -0 does not pass for 0 */
} Parting;

static const TwExpr *unfold(Parting *parting, const TwExpr *expr) {
  const TwTensorDefinition *definition =
      expr->op == TW_OP_LOAD ? tw_prover_find_definition(parting->prover, expr->tensor) : NULL;
  if (!definition || definition->stage->reduction_axes.count > 0 ||
      ++parting->unfoldings > MOST_UNFOLDINGS)
    return NULL;
  return tw_stage_instantiate(parting->prover->arena, definition->stage, definition->stage->value,
                              expr->args, (TwExprs){0});
}

static void require(Parting *parting, const TwExpr *test, bool truth) {
  const TwExpr *unfolded = unfold(parting, test);
  if (unfolded || test->op == TW_OP_NOT) {
    require(parting, unfolded ? unfolded : test->args.at[0], unfolded ? truth : !truth);
  } else if (test->op == (truth ? TW_OP_AND : TW_OP_OR)) {
    require(parting, test->args.at[0], truth);
    require(parting, test->args.at[1], truth);
  } else if (test->op == TW_OP_NE) {
    require(parting,
            tw_binary(parting->prover->arena, TW_OP_EQ, test->args.at[0], test->args.at[1]),
            !truth);
  } else {
    tw_append(parting->prover->arena, &parting->conditions, (TwGuard){test, truth});
  }
}

static bool equals(const Parting *parting, const TwExpr *expr, TwValue value) {
  if (parting->is_exact)
    return expr->op == TW_OP_CONST && expr->value.i == value.i;
  if (expr->op == TW_OP_CONST && tw_type_is_float(expr->type) && isnan(value.f))
    return isnan(expr->value.f);
  return expr->op == TW_OP_CONST && tw_op_apply(TW_OP_EQ, expr->type, expr->value, value).i;
}

/* What `expr` is under the conditions that this adds. Where one fails, it is `otherwise`. */
static const TwExpr *part(Parting *parting, const TwExpr *expr, TwValue otherwise) {
  TwArena *arena = parting->prover->arena;
  const TwExpr *const *args = expr->args.at;
  int before = parting->conditions.count;
  bool is_zero = otherwise.i == 0;
  const TwExpr *inner = unfold(parting, expr);
  if (inner) {
    inner = part(parting, inner, otherwise);
    return parting->conditions.count > before ? inner : expr;
  }
  if (expr->op == TW_OP_SELECT &&
      (equals(parting, args[2], otherwise) || equals(parting, args[1], otherwise))) {
    bool truth = equals(parting, args[2], otherwise);
    require(parting, args[0], truth);
    return part(parting, args[truth ? 1 : 2], otherwise);
  }
  /* A NaN never wins, so a candidate with that value is the identity. */
  if (expr->op == TW_OP_CANDIDATE && !parting->is_exact && tw_type_is_float(args[0]->type))
    return tw_expr_with_args(arena, expr,
                             TW_EXPRS(part(parting, args[0], (TwValue){.f = NAN}), args[1]));
  if (is_zero && expr->type == TW_BOOL) {
    require(parting, expr, true);
    return tw_bool(arena, true);
  }
  if (is_zero && expr->op == TW_OP_CAST)
    return tw_cast_folded(arena, expr->type, part(parting, args[0], otherwise));
  if (!is_zero || expr->op != TW_OP_MUL || !tw_type_is_integer(expr->type))
    return expr;
  inner = part(parting, args[0], otherwise);
  return tw_mul(arena, inner, part(parting, args[1], otherwise));
}

static bool has_guard(TwGuards guards, TwGuard guard) {
  for (int i = 0; i < guards.count; i++)
    if (guards.at[i].truth == guard.truth && tw_expr_equal(guards.at[i].test, guard.test))
      return true;
  return false;
}

/* Remainders cost more than unknowns, so integers wrap exactly only in a second attempt. */
static bool imply(const TwAccessSite *site, TwGuards given, TwGuard wanted) {
  bool holds = has_guard(given, wanted);
  for (int attempt = 0; !holds && attempt < 2; attempt++) {
    TwAffine affine = site->affine;
    affine.wraps_exactly = attempt > 0;
    isl_ctx_reset_operations(affine.ctx);
    isl_set *where =
        tw_affine_narrow(&affine, isl_set_copy(site->domain), wanted.test, !wanted.truth);
    for (int i = 0; i < given.count; i++)
      where = tw_affine_narrow(&affine, where, given.at[i].test, given.at[i].truth);
    holds = tw_set_is_empty(where);
  }
  return holds;
}

static bool imply_all(const TwAccessSite *site, TwGuards given, TwGuards wanted) {
  for (int i = 0; i < wanted.count; i++)
    if (!imply(site, given, wanted.at[i]))
      return false;
  return true;
}

/* `guards` with each stage that they test unfolded, and each `and` taken apart. */
static TwGuards spell_out(TwProver *prover, TwGuards guards) {
  Parting parting = {.prover = prover};
  for (int i = 0; i < guards.count; i++)
    require(&parting, guards.at[i].test, guards.at[i].truth);
  return parting.conditions;
}

static bool is_safe(TwProver *prover, const TwAccessSite *site, TwGuardedLoad load,
                    TwGuardedLoads made) {
  for (int i = 0; i < made.count; i++)
    if (tw_expr_equal(made.at[i].load, load.load) &&
        imply_all(site, spell_out(prover, load.guards), spell_out(prover, made.at[i].guards)))
      return true;
  return tw_load_stays_inside(prover->kernel, site->affine, site->domain, load);
}

static TwAccessSite enter_stage(TwProver *prover, const TwStage *stage) {
  TwArena *arena = prover->arena;
  TwAccessSite site = prover->top;
  tw_site_enter_axes(prover, &site, stage, stage->axes);
  tw_site_enter_axes(prover, &site, stage, stage->reduction_axes);
  site.domain = tw_set_keep(arena, tw_affine_narrow(&site.affine, isl_set_copy(site.domain),
                                                    tw_and_all(arena, stage->conditions), true));
  return site;
}

static bool reads_safely(TwProver *prover, const TwStage *stage, TwGuardedLoads made) {
  TwAccessSite site = enter_stage(prover, stage);
  TwGuardedLoads loads = tw_list_guarded_loads(prover->arena, stage->value);
  for (int i = 0; i < loads.count; i++)
    if (!is_safe(prover, &site, loads.at[i], made))
      return false;
  return true;
}

static bool are_equivalent(const TwAccessSite *site, TwGuards a, TwGuards b) {
  return imply_all(site, a, b) && imply_all(site, b, a);
}

static bool is_scattered(TwProver *prover, const TwStage *whole, const TwExpr *term) {
  TwAccessSite site = enter_stage(prover, whole);
  TwValue identity = tw_reducer_identity(whole->reducer, whole->tensor->type);
  Parting old = {.prover = prover}, new = old;
  return tw_same_canonical(prover->arena, part(&old, whole->value, identity),
                           part(&new, term, identity)) &&
         are_equivalent(&site, old.conditions, new.conditions);
}

/* `budget` counts the unfoldings of the whole comparison. */
static bool have_one_value(Parting *budget, const TwAccessSite *site, const TwExpr *a,
                           const TwExpr *b) {
  if (a->type != b->type)
    return false;
  if (tw_same_canonical(budget->prover->arena, a, b))
    return true;
  Parting old = {budget->prover, .is_exact = true}, new = old;
  const TwExpr *old_value = part(&old, a, (TwValue){0}), *new_value = part(&new, b, (TwValue){0});
  if (old.conditions.count + new.conditions.count > 0)
    return are_equivalent(site, old.conditions, new.conditions) &&
           have_one_value(budget, site, old_value, new_value);
  const TwExpr *unfolded = unfold(budget, a);
  if (unfolded)
    return have_one_value(budget, site, unfolded, b);
  bool are_same = a->op == b->op && a->args.count > 0 && a->args.count == b->args.count &&
                  (a->op != TW_OP_LOAD || a->tensor == b->tensor);
  for (int i = 0; are_same && i < a->args.count; i++)
    are_same = have_one_value(budget, site, a->args.at[i], b->args.at[i]);
  return are_same;
}

typedef struct {
  TwArena *arena;
  const TwStage *operand;
} Insertion;

static const TwExpr *put_back(const TwExpr *expr, void *data) {
  const Insertion *insertion = data;
  const TwStage *operand = insertion->operand;
  return expr->op == TW_OP_LOAD && expr->tensor == operand->tensor
             ? tw_stage_instantiate(insertion->arena, operand, operand->value, expr->args,
                                    (TwExprs){0})
             : expr;
}

static bool is_new_and_plain(const TwProver *prover, const TwStage *stage) {
  bool is_plain = stage->tensor->kind == TW_TENSOR_SCRATCH &&
                  !tw_prover_find_definition(prover, stage->tensor) &&
                  stage->reduction_axes.count + stage->conditions.count + stage->recurrence == 0 &&
                  stage->axes.count == stage->tensor->shape.count;
  for (int i = 0; is_plain && i < stage->axes.count; i++)
    is_plain = tw_expr_equal(stage->axes.at[i].extent, stage->tensor->shape.at[i]);
  return is_plain;
}

static bool is_extracted(TwProver *prover, const TwStage *whole, const TwRestatement *restatement) {
  TwArena *arena = prover->arena;
  const TwStage *operand = restatement->operand;
  if (!is_new_and_plain(prover, operand) || !reads_safely(prover, operand, (TwGuardedLoads){0}))
    return false;
  TwAccessSite site = enter_stage(prover, whole);
  const TwExpr *term = tw_expr_rewrite(
      restatement->restated->value,
      &(TwRewriter){arena, .after_expr = put_back, .data = &(Insertion){arena, operand}});
  return have_one_value(&(Parting){.prover = prover}, &site, whole->value, term);
}

static bool are_same_axes(TwAxes a, TwAxes b) {
  bool are_same = a.count == b.count;
  for (int i = 0; are_same && i < a.count; i++)
    are_same = a.at[i].var == b.at[i].var && tw_expr_equal(a.at[i].extent, b.at[i].extent);
  return are_same;
}

static bool have_same_points(const TwStage *a, const TwStage *b) {
  return a->tensor == b->tensor && a->reducer == b->reducer && are_same_axes(a->axes, b->axes) &&
         are_same_axes(a->reduction_axes, b->reduction_axes) &&
         a->data_ends.count == b->data_ends.count &&
         (a->data_ends.count == 0 || a->data_ends.at == b->data_ends.at) &&
         tw_exprs_equal(a->conditions, b->conditions);
}

bool tw_apply_restatements(TwProver *prover, TwRestatements restatements) {
  for (int i = 0; i < restatements.count; i++) {
    const TwRestatement *restatement = &restatements.at[i];
    const TwStage *whole = restatement->whole;
    TwTensorDefinition *definition = tw_prover_find_definition(prover, whole->tensor);
    if (!definition || definition->stage != whole)
      continue;
    const TwStage *operand = restatement->operand;
    if (operand && restatement->restated->conditions.count == 0)
      whole = tw_stage_to_box(prover->arena, whole);
    if (!have_same_points(whole, restatement->restated) ||
        !(operand ? is_extracted(prover, whole, restatement)
                  : is_scattered(prover, whole, restatement->restated->value)) ||
        !reads_safely(prover, restatement->restated,
                      tw_list_guarded_loads(prover->arena, whole->value))) {
      prover->fault =
          (TwFault){.text = tw_arena_printf(prover->arena,
                                            operand ? _("An extract from %s may change its terms.")
                                                    : _("The scatter of %s may change its terms."),
                                            whole->tensor->name)};
      return false;
    }
    definition->stage = restatement->restated;
    if (operand)
      g_hash_table_insert(
          prover->definitions, (void *)operand->tensor,
          tw_clone(prover->arena, TwTensorDefinition, &(TwTensorDefinition){.stage = operand}));
  }
  return true;
}
