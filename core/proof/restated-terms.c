/* Two terms of a reduction are equal if they have one value, under equivalent conditions, and are
 * the identity elsewhere. So each is taken apart:
 *
 *   i32(m[t] and P[t] == u8(b))                    1  where  m[t] and P[t] == u8(b)
 *   select(select(m[t], P[t], -1) == b, 1, 0)      1  where  select(m[t], P[t], -1) == b
 *
 * and isl compares the conditions, with an unknown for each load. The new term must also read only
 * what the old one does, or what is in bounds anyway. */
#include "core/proof/restated-terms.h"

#include "core/ir/walk.h"
#include "core/proof/canonical.h"
#include "core/proof/data-bounds.h"

#include <math.h>

enum { MOST_UNFOLDINGS = 256 };

typedef struct {
  TwProver *prover;
  TwGuards conditions;
  int unfoldings;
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

static bool equals(const TwExpr *expr, TwValue value) {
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
  if (expr->op == TW_OP_SELECT && (equals(args[2], otherwise) || equals(args[1], otherwise))) {
    bool truth = equals(args[2], otherwise);
    require(parting, args[0], truth);
    return part(parting, args[truth ? 1 : 2], otherwise);
  }
  /* A NaN never wins, so a candidate with that value is the identity. */
  if (expr->op == TW_OP_CANDIDATE && tw_type_is_float(args[0]->type))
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

static bool is_restated(TwProver *prover, const TwStage *whole, const TwExpr *term) {
  TwArena *arena = prover->arena;
  TwAccessSite site = prover->top;
  tw_site_enter_axes(prover, &site, whole, whole->axes);
  tw_site_enter_axes(prover, &site, whole, whole->reduction_axes);
  site.domain = tw_set_keep(arena, tw_affine_narrow(&site.affine, isl_set_copy(site.domain),
                                                    tw_and_all(arena, whole->conditions), true));
  TwValue identity = tw_reducer_identity(whole->reducer, whole->tensor->type);
  Parting old = {.prover = prover}, new = old;
  if (!tw_same_canonical(arena, part(&old, whole->value, identity), part(&new, term, identity)) ||
      !imply_all(&site, old.conditions, new.conditions) ||
      !imply_all(&site, new.conditions, old.conditions))
    return false;
  TwGuardedLoads made = tw_list_guarded_loads(arena, whole->value);
  TwGuardedLoads loads = tw_list_guarded_loads(arena, term);
  for (int i = 0; i < loads.count; i++)
    if (!is_safe(prover, &site, loads.at[i], made))
      return false;
  return true;
}

static bool have_same_points(const TwStage *a, const TwStage *b) {
  return a->tensor == b->tensor && a->reducer == b->reducer && a->axes.at == b->axes.at &&
         a->axes.count == b->axes.count && a->reduction_axes.at == b->reduction_axes.at &&
         a->reduction_axes.count == b->reduction_axes.count && a->data_ends.at == b->data_ends.at &&
         a->data_ends.count == b->data_ends.count && tw_exprs_equal(a->conditions, b->conditions);
}

bool tw_apply_scatterings(TwProver *prover, TwScatterings scatterings) {
  for (int i = 0; i < scatterings.count; i++) {
    const TwScattering *scattering = &scatterings.at[i];
    const TwStage *whole = scattering->whole;
    TwTensorDefinition *definition = tw_prover_find_definition(prover, whole->tensor);
    if (!definition || definition->stage != whole)
      continue;
    if (!have_same_points(whole, scattering->restated) ||
        !is_restated(prover, whole, scattering->restated->value)) {
      prover->fault = (TwFault){
          .text = tw_arena_printf(prover->arena, _("The scatter of %s may change its terms."),
                                  whole->tensor->name)};
      return false;
    }
    definition->stage = scattering->restated;
  }
  return true;
}
