/* With `-> y in x`, the nest stores to y and loads from x, and the other checks take the two for
 * separate tensors. That is right if no load of x could tell, which is when no write to y has come
 * to its address before it. In
 *
 *   for i < n:  y[i] = x[max(i - 1, 0)]
 *
 * the write of i = 0 and the read of i = 1 are such a pair. The reads also join those that races.c
 * checks, so that the order of the text is the only one that matters.
 *
 * The other checks also demand that every element of y is written. One that is not still holds its
 * element of x. That is as good as a write before the nest, wherever the selects of y's definition
 * lead to a load of that very element. */
#include "core/proof/overwrites.h"

#include "core/proof/tuples.h"

static TwProvedBuffer *find_overwriter(const TwProver *prover, const TwTensor *input) {
  for (TwProvedBuffer *buffer = prover->top.buffers; buffer; buffer = buffer->outer)
    if (buffer->tensor->home == input)
      return buffer;
  return NULL;
}

void tw_note_old_read(TwProver *prover, const TwAccessSite *site, TwGuardedLoad load) {
  TwArena *arena = prover->arena;
  TwProvedBuffer *buffer = find_overwriter(prover, load.load->tensor);
  if (!buffer || site->origin.role == TW_ROLE_PREFETCH)
    return;
  if (!site->store) { /* it comes just before the next store */
    TwAccessSite *placed = tw_clone(arena, TwAccessSite, site);
    placed->order = prover->sites.count;
    site = placed;
  }
  TwAffine affine = site->affine;
  isl_set *where = tw_narrow_to_load(&affine, isl_set_copy(site->domain), load);
  isl_set *points = tw_list_points(&affine, where, load.load->args, (TwExprs){0});
  TwAccess *read = tw_new(arena, TwAccess);
  *read = (TwAccess){site, buffer, .points = tw_set_keep(arena, points),
                     .is_approximate = affine.unknowns.count > 0};
  tw_append(arena, &buffer->old_reads, read);
  tw_append(arena, &buffer->shared_reads, read);
}

static bool check_not_overwritten(TwProver *prover, const TwAccess *reads, const TwAccess *writes) {
  const TwTensor *input = reads->buffer->tensor->home;
  TwMember read = tw_member(reads, 0), write = tw_member(writes, read.end);
  isl_ctx_reset_operations(prover->ctx);
  isl_set *pairs = tw_tuples_extend(isl_set_copy(reads->points), writes);
  pairs = tw_tuples_in_order(tw_tuples_same_address(pairs, read, write, 0), write, read, 0);
  if (tw_require_none(prover, NULL, (TwFault){.site = reads->site, pairs, input, read.address},
                      _("The read of %s finds an element that %s has overwritten."), input->name,
                      tw_site_get_name(writes->site)))
    return true;
  if (reads->is_approximate)
    prover->fault =
        (TwFault){.text = tw_arena_printf(
                      prover->arena, _("A read of %s that is not affine may find it overwritten."),
                      input->name)};
  return false;
}

/* The points of `where`, which it consumes, at which `value` may be other than the load `old`. */
static isl_set *find_changed(TwAffine *affine, isl_set *where, const TwExpr *value,
                             const TwExpr *old) {
  if (value->op == TW_OP_SELECT) {
    isl_set *yes = tw_affine_narrow(affine, isl_set_copy(where), value->args.at[0], true);
    isl_set *no = tw_affine_narrow(affine, where, value->args.at[0], false);
    yes = find_changed(affine, yes, value->args.at[1], old);
    return isl_set_union(yes, find_changed(affine, no, value->args.at[2], old));
  }
  if (!tw_expr_equal(value, old))
    return where;
  isl_set *none = isl_set_empty(isl_set_get_space(where));
  isl_set_free(where);
  return none;
}

/* The elements of `whole` whose address no write has. */
static isl_set *find_untouched(const TwProvedBuffer *buffer, const TwAccessSite *whole) {
  isl_set *untouched = isl_set_copy(whole->domain);
  for (int i = 0; i < buffer->writes.count; i++) {
    TwMember write = tw_member(buffer->writes.at[i], 0);
    isl_set *written = isl_set_project_out(isl_set_copy(write.access->points), isl_dim_set,
                                           write.element, write.end - write.element);
    written = isl_set_project_out(written, isl_dim_set, 0, write.address);
    untouched = isl_set_subtract(untouched, tw_set_tidy(written));
  }
  return tw_set_prune(untouched);
}

static void add_first_write(TwProver *prover, TwProvedBuffer *buffer, isl_set *elements) {
  TwArena *arena = prover->arena;
  TwAccessSite *start = tw_clone(arena, TwAccessSite, &prover->top);
  start->order = -1;
  isl_set *points = isl_set_flatten(isl_map_wrap(isl_set_identity(elements)));
  TwAccess write = {start, buffer, buffer->tensor, tw_set_keep(arena, points),
                    .written = tw_new_array(arena, isl_set *, 1)};
  tw_append(arena, &buffer->writes, tw_clone(arena, TwAccess, &write));
}

static bool check_untouched(TwProver *prover, TwProvedBuffer *buffer) {
  TwArena *arena = prover->arena;
  const TwStage *stage = tw_prover_find_definition(prover, buffer->tensor)->stage;
  const TwExpr *old = tw_load(arena, buffer->tensor->home, tw_axes_to_indices(arena, stage->axes));
  if (stage->reduction_axes.count > 0 ||
      (stage->value->op != TW_OP_SELECT && !tw_expr_equal(stage->value, old)))
    return true;
  isl_ctx_reset_operations(prover->ctx);
  TwAccessSite *whole = tw_clone(arena, TwAccessSite, &prover->top);
  tw_site_enter_axes(prover, whole, stage, stage->axes);
  g_autoptr(isl_set) untouched = find_untouched(buffer, whole);
  if (!tw_require_affine(prover, &whole->affine))
    return false;
  if (tw_set_is_plainly_empty(untouched))
    return true;
  TwAffine affine = whole->affine;
  isl_set *changed = find_changed(&affine, isl_set_copy(untouched), stage->value, old);
  if (!tw_require_none(prover, &affine, (TwFault){.site = whole, changed},
                       _("An element of %s is never written, but is not its old value."),
                       buffer->tensor->name))
    return false;
  add_first_write(prover, buffer, g_steal_pointer(&untouched));
  return true;
}

bool tw_check_old_values(TwProver *prover, TwProvedBuffer *buffer) {
  if (!buffer->tensor->home)
    return true;
  for (int i = 0; i < buffer->old_reads.count; i++)
    for (int j = 0; j < buffer->writes.count; j++)
      if (!check_not_overwritten(prover, buffer->old_reads.at[i], buffer->writes.at[j]))
        return false;
  return check_untouched(prover, buffer);
}
