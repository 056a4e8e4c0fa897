/* The sets cannot follow an address that comes from data. So the statements on the left are taken
 * as those on the right, which the other checks then prove like any:
 *
 *   let b = I[t]                    for b < N:
 *   if 8 <= b:                        if 8 <= b:
 *     S[b] = S[b] + X[t]                S[b] = S[b] + select(I[t] == b, X[t], 0)
 *
 * N is the extent of the axis that the update claims b for. The iterations that the right adds
 * combine the identity with an element, which changes nothing. So the two have one effect if
 *
 * - the update is all that outlasts the `let`, and the index does not read what it writes;
 * - wherever the left gets past its test, the index is from 0 and below N, for any data;
 * - wherever the left evaluates the index, the right does in some iteration, so that the reads in
 *   it are checked. */
#include "core/proof/scatters.h"

#include "core/ir/walk.h"
#include "core/proof/data-bounds.h"

typedef struct {
  TwProver *prover;
  const TwStmt *update;
  const TwStage *stage;
  TwExprs equalities; /* of the lets so far, outermost first */
} Spreading;

static bool reject(const Spreading *spreading, const TwAccessSite *site) {
  TwProver *prover = spreading->prover;
  return tw_reject_site(prover, site,
                        tw_arena_printf(prover->arena, _("The scatter of %s is not one update."),
                                        tw_site_get_name(site)));
}

/* Whether it is stores to `local` buffers and to those that it allocates, and then the update. */
static bool ends_in_update(TwArena *arena, const TwStmt *stmt, TwTensors local,
                           const TwStmt *update) {
  if (stmt->kind == TW_STMT_ALLOC) {
    tw_append(arena, &local, stmt->alloc.buffer);
    return ends_in_update(arena, stmt->body, local, update);
  }
  TwStmts items = stmt->kind == TW_STMT_BLOCK ? stmt->block : (TwStmts){.at = &stmt, .count = 1};
  for (int i = 0; i < items.count - 1; i++) {
    int known = 0;
    while (items.at[i]->kind == TW_STMT_STORE && known < local.count &&
           local.at[known] != items.at[i]->store.buffer)
      known++;
    if (items.at[i]->kind != TW_STMT_STORE || known == local.count)
      return false;
  }
  return items.count > 0 && items.at[items.count - 1] == update;
}

static const TwExpr *find_extent(const Spreading *spreading, const TwVar *var) {
  const TwClaim *claim = spreading->update->store.claim;
  int dimension = tw_exprs_find(claim->element, tw_var(spreading->prover->arena, var));
  return dimension < 0 ? NULL : claim->tensor->shape.at[dimension];
}

/* The index of the newest let in terms of the kernel's tensors, as values.c will match the two. */
static const TwExpr *find_defined_index(const Spreading *spreading) {
  const TwClaim *claim = spreading->update->store.claim;
  const TwExpr *term = spreading->stage->value;
  for (int i = 1; i < spreading->equalities.count && term->op == TW_OP_SELECT; i++)
    term = term->args.at[1];
  if (term->op != TW_OP_SELECT || term->args.at[0]->op != TW_OP_EQ ||
      term->args.at[0]->args.at[0]->type != TW_INDEX)
    return NULL;
  return tw_stage_instantiate(spreading->prover->arena, spreading->stage,
                              term->args.at[0]->args.at[0], claim->element, claim->point);
}

static bool check_index_inside(const Spreading *spreading, const TwAccessSite *site,
                               const TwStmt *let, const TwExpr *extent) {
  TwProver *prover = spreading->prover;
  TwArena *arena = prover->arena;
  const TwExpr *index = tw_expr_has_op(let->let.value, TW_OPS_MEMORY)
                            ? find_defined_index(spreading)
                            : let->let.value;
  if (!index)
    return reject(spreading, site);
  const TwStmt *body = let->body;
  const TwExpr *test = body->kind == TW_STMT_IF ? body->branch.test : tw_bool(arena, true);
  TwTensor axis = {spreading->stage->tensor->name, .shape = tw_list_copy(arena, TW_EXPRS(extent))};
  /* A plain variable stands for any index, which is all that a test of both ends needs. */
  TwAffine affine = site->affine;
  isl_set *outside = tw_narrow_to_outside(
      &affine, tw_affine_narrow(&affine, isl_set_copy(site->domain), test, true),
      TW_EXPRS(tw_var(arena, let->let.var)), axis.shape);
  TwGuardedLoad access = {.load =
                              tw_load(arena, tw_clone(arena, TwTensor, &axis), TW_EXPRS(index))};
  tw_append(arena, &access.guards,
            (TwGuard){tw_expr_replace(arena, test, let->let.var, index), true});
  if (tw_set_is_empty(outside) ||
      tw_load_stays_inside(prover->kernel, site->affine, site->domain, access))
    return true;
  affine = site->affine;
  outside =
      tw_narrow_to_outside(&affine, tw_narrow_to_load(&affine, isl_set_copy(site->domain), access),
                           TW_EXPRS(index), axis.shape);
  const char *text = tw_arena_printf(
      arena, _("The element of %s that is chosen may be out of bounds."), axis.name);
  if (!tw_expr_needs_data(index))
    return tw_require_none(prover, &affine, (TwFault){.site = site, outside}, "%s", text);
  /* The data that would show it may never occur. */
  isl_set_free(outside);
  prover->fault = (TwFault){.text = text};
  return false;
}

/* `reached` holds the iterations of the update, and is kept. */
static bool check_index_is_read(const Spreading *spreading, const TwAccessSite *site,
                                isl_set *reached) {
  int depth = site->loops.count;
  reached = isl_set_project_out(isl_set_copy(reached), isl_dim_set, depth,
                                isl_set_dim(reached, isl_dim_set) - depth);
  isl_set *idle = isl_set_subtract(isl_set_copy(site->domain), tw_set_tidy(reached));
  return tw_require_none(spreading->prover, NULL, (TwFault){.site = site, idle},
                         _("%s chooses an element where it has none to update."),
                         tw_site_get_name(site));
}

static const TwStmt *select_term(const TwStmt *stmt, void *data) {
  const Spreading *spreading = data;
  TwArena *arena = spreading->prover->arena;
  if (stmt != spreading->update)
    return NULL;
  const TwExpr *value = stmt->store.value, *term = value->args.at[1];
  const TwExpr *identity =
      tw_const(arena, term->type, tw_reducer_identity(spreading->stage->reducer, term->type));
  for (int i = spreading->equalities.count - 1; i >= 0; i--)
    term = tw_select(arena, spreading->equalities.at[i], term, identity);
  return tw_store(arena, stmt->origin, stmt->store.buffer, stmt->store.indices,
                  tw_expr_with_args(arena, value, TW_EXPRS(value->args.at[0], term)),
                  stmt->store.claim);
}

static const TwStmt *spread(Spreading spreading, TwAccessSite site, const TwStmt *stmt,
                            isl_set **reached);

static const TwStmt *spread_let(Spreading spreading, TwAccessSite site, const TwStmt *let,
                                isl_set **reached) {
  TwProver *prover = spreading.prover;
  TwArena *arena = prover->arena;
  const TwAccessSite *around = tw_clone(arena, TwAccessSite, &site);
  TwFor loop = {let->let.var, tw_int(arena, 0), .end = find_extent(&spreading, let->let.var)};
  if (!loop.end || tw_expr_loads_from(let->let.value, spreading.update->store.buffer))
    return reject(&spreading, around) ? tw_block(arena, (TwStmts){0}) : NULL;
  tw_append(arena, &spreading.equalities,
            tw_binary(arena, TW_OP_EQ, let->let.value, tw_var(arena, loop.var)));
  tw_site_enter(prover, &site, (TwLoop){loop.var, .origin = let->origin}, loop.begin, loop.end);
  const TwStmt *body = spread(spreading, site, let->body, reached);
  isl_ctx_reset_operations(prover->ctx);
  if (!body || !check_index_is_read(&spreading, around, *reached) ||
      isl_ctx_last_error(prover->ctx) != isl_error_none ||
      !check_index_inside(&spreading, around, let, loop.end))
    return NULL;
  return tw_for(arena, let->origin, loop, body);
}

/* Sets `*reached` to the iterations of the update in the result. */
static const TwStmt *spread(Spreading spreading, TwAccessSite site, const TwStmt *stmt,
                            isl_set **reached) {
  TwProver *prover = spreading.prover;
  TwArena *arena = prover->arena;
  *reached = site.domain;
  if (!tw_require_affine(prover, &site.affine))
    return NULL;
  if (stmt->kind == TW_STMT_LET)
    return spread_let(spreading, site, stmt, reached);
  if (stmt->kind == TW_STMT_FOR)
    tw_site_enter(prover, &site, (TwLoop){stmt->loop.var, .origin = stmt->origin}, stmt->loop.begin,
                  stmt->loop.end);
  else if (stmt->kind == TW_STMT_IF && !stmt->branch.otherwise)
    site.domain = tw_set_keep(
        arena, tw_affine_narrow(&site.affine, isl_set_copy(site.domain), stmt->branch.test, true));
  else if (ends_in_update(arena, stmt, (TwTensors){0}, spreading.update) ||
           reject(&spreading, tw_clone(arena, TwAccessSite, &site)))
    return tw_stmt_rewrite(stmt, &(TwRewriter){arena, select_term, .data = &spreading});
  else
    return NULL;
  const TwStmt *body = spread(spreading, site, stmt->body, reached);
  return body ? tw_stmt_with_body(arena, stmt, body) : NULL;
}

const TwStmt *tw_spread_scatter(TwProver *prover, const TwAccessSite *site, const TwStmt *let) {
  TwStmts stores = tw_stmt_list(prover->arena, let, TW_STMT_STORE);
  Spreading spreading = {prover, .update = stores.count > 0 ? stores.at[stores.count - 1] : NULL};
  const TwClaim *claim = spreading.update ? spreading.update->store.claim : NULL;
  const TwTensorDefinition *definition =
      claim ? tw_prover_find_definition(prover, claim->tensor) : NULL;
  if (!definition || spreading.update->origin.role != TW_ROLE_UPDATE || claim->live ||
      claim->live_point || spreading.update->store.value->op != definition->stage->reducer ||
      claim->element.count != definition->stage->axes.count ||
      claim->point.count != definition->stage->reduction_axes.count) {
    prover->fault =
        (TwFault){.text = _("The function has statements that only the later passes make.")};
    return NULL;
  }
  spreading.stage = definition->stage;
  isl_set *reached = NULL;
  return spread(spreading, *site, let, &reached);
}
