/* isl cannot follow an element such as P[rows[y]] from its write to its read. So for a buffer that
 * holds such elements, a gathered one, the question is taken in two parts. With
 *
 *   for o:  alloc p[8]
 *     for c < 8:  p[c] = …                claims P[rows[8 * o + c]]
 *     for i < 8:  Q[8 * o + i] = p[i]     wants P[rows[8 * o + i]]
 *
 * - Every write to the address of a read, in the same allocation, claims the element that the read
 *   wants. Here c = i, so the two are one function of equal operands (congruence.c).
 * - All other checks take the address for the name of the element. They show, as ever, that it was
 *   written before the read, and that its reduction is whole.
 *
 * Two addresses may hold one element. Each is then a reduction of its own, which is why no partial
 * result may leave the buffer. */
#include "core/proof/gathers.h"

#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/proof/congruence.h"
#include "core/proof/strides.h"
#include "core/proof/tuples.h"

static bool is_made_of_indices(const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (!is_made_of_indices(expr->args.at[i]))
      return false;
  return expr->op != TW_OP_LOAD && (expr->type == TW_INDEX || expr->type == TW_BOOL);
}

static const TwExpr *find_gather(const TwAffine *affine, const TwClaim *claim) {
  for (int i = 0; claim && i < claim->element.count; i++)
    if (!is_made_of_indices(claim->element.at[i]) || tw_has_stride(affine, claim->element.at[i]))
      return claim->element.at[i];
  return NULL;
}

bool tw_claim_gathers(const TwAffine *affine, const TwProvedBuffer *buffer, const TwClaim *claim) {
  return buffer->writes.count == 0 && buffer->tensor->kind == TW_TENSOR_SCRATCH &&
         find_gather(affine, claim) && claim->tensor == buffer->tensor->holds;
}

/* A name has the rank of the tensor, so the address is cut at its front or filled with zeros. That
 * is safe: equal names at different addresses only make the checks stricter. */
TwExprs tw_name_in_buffer(TwArena *arena, const TwProvedBuffer *buffer, TwExprs address,
                          TwExprs element) {
  if (!buffer->is_gathered)
    return element;
  TwExprs name = {0};
  for (int i = address.count - element.count; i < address.count; i++)
    tw_append(arena, &name, i < 0 ? tw_int(arena, 0) : address.at[i]);
  return name;
}

/* Its sets do not have the real elements, so it has no counterexample to give. */
static bool give_up(TwProver *prover, const TwProvedBuffer *buffer) {
  const TwAccessSite *first = buffer->writes.at[0]->site;
  g_autofree char *text = tw_expr_to_text(find_gather(&first->affine, first->store->store.claim));
  prover->fault = (TwFault){.text = tw_arena_printf(prover->arena, _("%s is not affine."), text)};
  return false;
}

bool tw_check_gathered_runs(TwProver *prover, const TwProvedBuffer *buffer) {
  if (!buffer->is_gathered || !buffer->holds_partial_results)
    return true;
  for (int i = 0; i < prover->buffers.count; i++) {
    TwAccesses writes = prover->buffers.at[i]->writes;
    for (int j = 0; j < writes.count; j++) {
      const TwAccess *write = writes.at[j];
      TwRole role = write->site->origin.role;
      if (write->is_partial && write->tensor == buffer->tensor->holds &&
          (write->buffer != buffer || (role != TW_ROLE_INIT && role != TW_ROLE_UPDATE)))
        return give_up(prover, buffer);
    }
  }
  return true;
}

static bool loads_only_tensors(TwArena *arena, const TwExpr *index) {
  TwExprs loads = tw_expr_list_loads(arena, index);
  for (int i = 0; i < loads.count; i++)
    if (loads.at[i]->tensor->holds)
      return false;
  return true;
}

static bool claims_element(const TwAccessSite *site, TwAffine affine, isl_set *where,
                           const TwAccess *write, TwExprs address, TwExprs element) {
  TwArena *arena = affine.arena;
  const TwAccessSite *writer = write->site;
  const TwStmt *store = writer->store;
  TwExprs twins = {0};
  for (int i = 0; i < writer->affine.loops.count; i++) {
    const TwVar *twin = tw_var_new(arena, writer->affine.loops.at[i]->name, TW_INDEX);
    tw_append(arena, &affine.loops, twin);
    tw_append(arena, &twins,
              tw_var(arena, i < write->buffer->depth ? site->affine.loops.at[i] : twin));
  }
  g_autoptr(isl_set) pairs =
      tw_tuples_equal(tw_set_product(isl_set_copy(where), isl_set_copy(writer->domain)), 0,
                      site->loops.count, write->buffer->depth);
  for (int i = 0; i < address.count; i++) {
    const TwExpr *index =
        tw_expr_substitute(arena, store->store.indices.at[i], writer->affine.loops, twins);
    pairs =
        tw_affine_narrow(&affine, pairs, tw_binary(arena, TW_OP_EQ, index, address.at[i]), true);
  }
  for (int i = 0; i < element.count; i++) {
    const TwExpr *claimed =
        tw_expr_substitute(arena, store->store.claim->element.at[i], writer->affine.loops, twins);
    if (!loads_only_tensors(arena, claimed) || !loads_only_tensors(arena, element.at[i]) ||
        !tw_are_congruent(affine, pairs, claimed, element.at[i]))
      return false;
  }
  return true;
}

bool tw_check_gathered_element(TwProver *prover, const TwAccessSite *site, TwAffine affine,
                               isl_set *where, const TwProvedBuffer *buffer, TwExprs address,
                               TwExprs element) {
  tw_set_keep(prover->arena, where);
  for (int i = 0; i < buffer->writes.count; i++) {
    const TwAccess *write = buffer->writes.at[i];
    isl_ctx_reset_operations(prover->ctx);
    if (write->tensor && (write->tensor != buffer->tensor->holds ||
                          !claims_element(site, affine, where, write, address, element)))
      return give_up(prover, buffer);
  }
  return true;
}
