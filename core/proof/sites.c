/* Walks the nest once, and keeps the domain of the current site as an isl set: a loop adds a
 * dimension, and a test adds constraints. Each store becomes a TwAccess, so that
 *
 *   for io < (n + 3) / 4:  for ii < min(4, n - 4 * io):  p[ii] = …   claims P[4 * io + ii]
 *
 * is the set of (iteration, address, element)
 *
 *   [n] -> { [io, ii, a, e] : io >= 0 and 0 <= ii < 4 and e < n and a = ii and e = 4io + ii }
 *
 * A store that has padding gives a second access with no element, which spoils the addresses
 * that it writes. Reads of a buffer that concurrent iterations share are listed here too, for
 * races.c. Which element a read stands for is found later, by values.c, as that takes matching. */
#include "core/proof/sites.h"

#include "core/proof/calls.h"
#include "core/proof/gathers.h"
#include "core/proof/indirect.h"
#include "core/proof/open-calls.h"
#include "core/proof/overwrites.h"
#include "core/proof/scatters.h"
#include "core/proof/strides.h"

static bool read_stmt(TwProver *prover, TwAccessSite site, const TwStmt *stmt);

static void add_buffer(TwProver *prover, TwAccessSite *site, const TwTensor *tensor) {
  TwProvedBuffer buffer = {tensor, site->loops.count, .outer = site->buffers};
  site->buffers = tw_clone(prover->arena, TwProvedBuffer, &buffer);
  tw_append(prover->arena, &prover->buffers, site->buffers);
}

static TwAccessSite narrow_site(TwProver *prover, TwAccessSite site, const TwExpr *test,
                                bool truth) {
  site.domain = tw_set_keep(prover->arena,
                            tw_affine_narrow(&site.affine, isl_set_copy(site.domain), test, truth));
  return site;
}

static bool check_inside(TwProver *prover, const TwAccessSite *site, TwAffine *affine,
                         isl_set *where, const TwExpr *access, bool is_write) {
  const TwTensor *tensor = access->tensor;
  isl_set *outside = tw_narrow_to_outside(affine, where, access->args, tensor->shape);
  if (!tw_set_is_plainly_empty(outside))
    outside = tw_list_points(affine, outside, access->args, (TwExprs){0});
  return tw_require_none(
      prover, affine, (TwFault){.site = site, outside, tensor, site->loops.count},
      is_write ? _("The write to %s is out of bounds.") : _("The read of %s is out of bounds."),
      tensor->name);
}

static bool is_shared(const TwAccessSite *site, const TwProvedBuffer *buffer) {
  for (int i = buffer->depth; i < site->loops.count; i++)
    if (tw_loop_marks[site->loops.at[i]->mark].is_concurrent)
      return true;
  return false;
}

static bool reject_unallocated(TwProver *prover, const TwAccessSite *site, const TwTensor *tensor) {
  return tw_reject_site(
      prover, site,
      tw_arena_printf(prover->arena, _("%s is used outside its allocation."), tensor->name));
}

/* A read that is later traced to a write needs no check of its bounds here. Nor does an indirect
 * one of a store, which values.c checks. */
static bool read_load(TwProver *prover, const TwAccessSite *site, TwGuardedLoad load,
                      bool is_traced) {
  const TwTensor *tensor = load.load->tensor;
  TwProvedBuffer *buffer = tw_site_find_buffer(site, tensor);
  TwTensorDefinition *definition = tw_prover_find_definition(prover, tw_tensor_held(tensor));
  if (definition)
    definition->is_loaded = true;
  if (!buffer && !tw_tensor_is_given(tensor))
    return reject_unallocated(prover, site, tensor);
  tw_note_old_read(prover, site, load);
  if (buffer && site->origin.role == TW_ROLE_RELOAD)
    buffer->holds_partial_results = true;
  TwAffine affine = site->affine;
  g_autoptr(isl_set) where = tw_narrow_to_load(&affine, isl_set_copy(site->domain), load);
  if (buffer && site->store && is_shared(site, buffer)) {
    isl_set *points = tw_list_points(&affine, isl_set_copy(where), load.load->args, (TwExprs){0});
    TwAccess read = {site, buffer, .points = tw_set_keep(prover->arena, points)};
    read.is_approximate = affine.unknowns.count > 0;
    tw_append(prover->arena, &buffer->shared_reads, tw_clone(prover->arena, TwAccess, &read));
  }
  return (buffer && is_traced) ||
         (site->store && site->origin.role != TW_ROLE_FILL && tw_load_is_indirect(load)) ||
         tw_site_follows_data(prover, site) ||
         check_inside(prover, site, &affine, isl_set_copy(where), load.load, false);
}

/* The load of `target`, if there is one, is covered by the checks of the write. */
static bool read_loads(TwProver *prover, const TwAccessSite *site, const TwExpr *expr,
                       const TwExpr *target, bool is_traced) {
  TwGuardedLoads loads = tw_list_guarded_loads(prover->arena, expr);
  for (int i = 0; i < loads.count; i++)
    if (!(target && tw_expr_equal(loads.at[i].load, target)) &&
        !read_load(prover, site, loads.at[i], is_traced))
      return false;
  return true;
}

static bool read_arguments(TwProver *prover, TwAccessSite site, TwExprs arguments) {
  const TwAccessSite *kept = tw_clone(prover->arena, TwAccessSite, &site);
  for (int i = 0; i < arguments.count; i++)
    if (!read_loads(prover, kept, arguments.at[i], NULL, false))
      return false;
  return true;
}

/* With no `claim`, the write is padding. */
static bool add_write(TwProver *prover, const TwAccessSite *site, TwAccessSite part,
                      const TwClaim *claim) {
  const TwStmt *store = site->store;
  const TwExpr *value = store->store.value;
  TwAccess *write = tw_new(prover->arena, TwAccess);
  write->site = site;
  write->buffer = tw_site_find_buffer(site, store->store.buffer);
  write->tensor = claim ? claim->tensor : NULL;
  write->buffer->is_gathered |= tw_claim_gathers(&site->affine, write->buffer, claim);
  TwExprs name =
      claim ? tw_name_in_buffer(prover->arena, write->buffer, store->store.indices, claim->element)
            : (TwExprs){0};
  write->points = tw_set_keep(prover->arena, tw_list_points(&part.affine, isl_set_copy(part.domain),
                                                            store->store.indices, name));
  write->is_zero = !claim && value->op == TW_OP_CONST && value->value.i == 0;
  write->written = tw_new_array(prover->arena, isl_set *, site->loops.count + 1);
  tw_append(prover->arena, &write->buffer->writes, write);

  TwRole role = site->origin.role;
  TwTensorDefinition *definition = tw_prover_find_definition(prover, write->tensor);
  if (definition && (role == TW_ROLE_INIT || role == TW_ROLE_UPDATE)) {
    write->is_partial = write->buffer->holds_partial_results = true;
    tw_append(prover->arena, role == TW_ROLE_INIT ? &definition->inits : &definition->updates,
              write);
  }
  return tw_require_affine(prover, &part.affine);
}

static bool is_well_formed(const TwProver *prover, TwRole role, const TwClaim *claim) {
  if (!claim || claim->element.count != claim->tensor->shape.count)
    return false;
  if (role == TW_ROLE_COPY || role == TW_ROLE_RELOAD || role == TW_ROLE_FILL)
    return true;
  const TwTensorDefinition *definition = tw_prover_find_definition(prover, claim->tensor);
  int axes = definition ? definition->stage->reduction_axes.count : 0;
  return definition && (role == TW_ROLE_COMPUTE) == (axes == 0) &&
         (role != TW_ROLE_UPDATE || claim->point.count == axes);
}

static bool read_store(TwProver *prover, TwAccessSite draft, const TwStmt *stmt) {
  TwArena *arena = prover->arena;
  isl_ctx_reset_operations(prover->ctx);
  draft.domain = tw_set_keep(arena, tw_set_coalesce(isl_set_copy(draft.domain)));
  draft.store = stmt;
  draft.order = prover->sites.count;
  TwAccessSite *site = tw_clone(arena, TwAccessSite, &draft);
  const TwTensor *tensor = stmt->store.buffer;
  const TwClaim *claim = stmt->store.claim;
  if (!tw_site_find_buffer(site, tensor))
    return reject_unallocated(prover, site, tensor);
  if ((claim || site->origin.role != TW_ROLE_FILL) &&
      !is_well_formed(prover, site->origin.role, claim))
    return tw_reject_site(
        prover, site,
        tw_arena_printf(arena, _("The write to %s stands for no element."), tensor->name));
  tw_append(arena, &prover->sites, site);

  const TwExpr *target = tw_load(arena, tensor, stmt->store.indices);
  bool is_padded = !claim || claim->live;
  return (!claim ||
          add_write(prover, site,
                    claim->live ? narrow_site(prover, draft, claim->live, true) : draft, claim)) &&
         (!is_padded ||
          add_write(prover, site, claim ? narrow_site(prover, draft, claim->live, false) : draft,
                    NULL)) &&
         check_inside(prover, site, &draft.affine, isl_set_copy(site->domain), target, true) &&
         read_loads(prover, site, stmt->store.value,
                    site->origin.role == TW_ROLE_UPDATE ? target : NULL,
                    !is_padded && !claim->live_point);
}

static bool read_call(TwProver *prover, TwAccessSite site, const TwStmt *stmt) {
  TwArena *arena = prover->arena;
  const TwCall *call = &stmt->call;
  if (!tw_call_has_assumed_data(arena, prover->kernel, call)) {
    prover->fault = (TwFault){
        .text = tw_arena_printf(arena, _("What %s assumes of its data could not be shown."),
                                call->intrinsic->description->name)};
    return false;
  }
  TwAccessSite taken = narrow_site(prover, site, call->when, true);
  TwAccessSite broken = narrow_site(prover, taken, tw_call_get_precondition(arena, call), false);
  taken.is_in_call = true;
  const TwStmt *described = tw_call_describe(arena, stmt);
  return tw_require_affine(prover, &broken.affine) &&
         tw_reject_site(prover, tw_clone(arena, TwAccessSite, &broken),
                        tw_arena_printf(arena, _("The call of %s breaks its assumptions."),
                                        call->intrinsic->description->name)) &&
         read_arguments(
             prover, taken,
             tw_drop_repeated_arguments(&taken, described, tw_call_list_arguments(arena, call))) &&
         read_stmt(prover, taken, described) &&
         (!call->when ||
          read_stmt(prover, narrow_site(prover, site, call->when, false), stmt->body));
}

static bool read_stmt(TwProver *prover, TwAccessSite site, const TwStmt *stmt) {
  if (!stmt)
    return true;
  if (!tw_require_affine(prover, &site.affine))
    return false;
  site.origin = stmt->origin;
  site.is_in_call |= stmt->origin.step == TW_STEP_OF_OPENED_CALL;
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
    for (int i = 0; i < stmt->block.count; i++)
      if (!read_stmt(prover, site, stmt->block.at[i]))
        return false;
    return true;
  case TW_STMT_FOR:
    tw_site_enter(prover, &site,
                  (TwLoop){stmt->loop.var, stmt->origin, stmt->loop.mark, stmt->loop.is_reduction},
                  tw_drop_idle_limits(site.affine, site.domain, stmt->loop.begin),
                  tw_drop_idle_limits(site.affine, site.domain, stmt->loop.end));
    return read_stmt(prover, site, stmt->body);
  case TW_STMT_IF:
    return read_stmt(prover, narrow_site(prover, site, stmt->branch.test, true), stmt->body) &&
           (!stmt->branch.otherwise ||
            read_stmt(prover, narrow_site(prover, site, stmt->branch.test, false),
                      stmt->branch.otherwise));
  case TW_STMT_ALLOC:
    add_buffer(prover, &site, stmt->alloc.buffer);
    return read_stmt(prover, site, stmt->body);
  case TW_STMT_STORE: return read_store(prover, site, stmt);
  case TW_STMT_CALL: return read_call(prover, site, stmt);
  case TW_STMT_PREFETCH: return read_arguments(prover, site, stmt->store.indices);
  case TW_STMT_LET:
    stmt = tw_spread_scatter(prover, &site, stmt);
    return stmt && read_stmt(prover, site, stmt);
  case TW_STMT_SETUP:
  case TW_STMT_WAIT:
  case TW_STMT_EVAL: break;
  }
  prover->fault =
      (TwFault){.text = _("The function has statements that only the later passes make.")};
  return false;
}

bool tw_read_nest(TwProver *prover, const TwFunc *func) {
  for (int i = 0; i < func->kernel->outputs.count; i++)
    add_buffer(prover, &prover->top, func->kernel->outputs.at[i]);
  return read_stmt(prover, prover->top, func->body);
}
