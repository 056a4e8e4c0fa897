#include "core/proof/prover.h"

#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/proof/strides.h"

static bool give_up(TwProver *prover, const TwAffine *affine) {
  const TwExpr *culprit = affine->not_affine           ? affine->not_affine
                          : affine->unknowns.count > 0 ? affine->unknowns.at[0]
                                                       : affine->products.at[0];
  g_autofree char *text = tw_expr_to_text(culprit);
  prover->fault = (TwFault){.text = tw_arena_printf(prover->arena, _("%s is not affine."), text)};
  return false;
}

bool tw_require_none(TwProver *prover, const TwAffine *affine, TwFault fault, const char *format,
                     ...) {
  tw_set_keep(prover->arena, fault.points);
  if (isl_set_is_empty(fault.points) == isl_bool_true ||
      tw_contradicts_products(affine ? *affine : fault.site->affine, fault.points))
    return true;
  if (affine && affine->is_inexact)
    return give_up(prover, affine);
  /* If one way to pair operands was undecided, the failure of the others refutes nothing. */
  if (prover->fault.text && !prover->fault.points)
    return false;
  va_list arguments;
  va_start(arguments, format);
  fault.text = tw_arena_adopt(prover->arena, g_strdup_vprintf(format, arguments), g_free);
  va_end(arguments);
  prover->fault = fault;
  return false;
}

bool tw_reject_site(TwProver *prover, const TwAccessSite *site, const char *text) {
  TwFault fault = {.site = site, .points = isl_set_copy(site->domain)};
  return tw_require_none(prover, NULL, fault, "%s", text);
}

bool tw_require_affine(TwProver *prover, const TwAffine *affine) {
  return affine->unknowns.count == 0 || give_up(prover, affine);
}

TwTensorDefinition *tw_prover_find_definition(const TwProver *prover, const TwTensor *tensor) {
  return g_hash_table_lookup(prover->definitions, tensor);
}

bool tw_prover_checks(const TwProver *prover, const TwTensor *tensor) {
  return !prover->focus || prover->focus == tensor;
}

const char *tw_site_get_name(const TwAccessSite *site) {
  return site->origin.stage ? site->origin.stage : _("the function");
}

TwProvedBuffer *tw_site_find_buffer(const TwAccessSite *site, const TwTensor *tensor) {
  TwProvedBuffer *buffer = site->buffers;
  while (buffer && buffer->tensor != tensor)
    buffer = buffer->outer;
  return buffer;
}

int tw_sites_count_common_loops(const TwAccessSite *a, const TwAccessSite *b) {
  int count = 0;
  while (count < MIN(a->loops.count, b->loops.count) && a->loops.at[count] == b->loops.at[count])
    count++;
  return count;
}

void tw_site_enter(TwProver *prover, TwAccessSite *site, TwLoop loop, const TwExpr *begin,
                   const TwExpr *end) {
  g_assert(site->loops.count == site->affine.loops.count);
  tw_append(prover->arena, &site->loops, tw_clone(prover->arena, TwLoop, &loop));
  site->domain =
      tw_set_keep(prover->arena, tw_affine_enter_loop(&site->affine, isl_set_copy(site->domain),
                                                      loop.var, begin, end));
}

void tw_site_enter_axes(TwProver *prover, TwAccessSite *site, const TwStage *stage, TwAxes axes) {
  site->origin.stage = stage->tensor->name;
  for (int i = 0; i < axes.count; i++)
    tw_site_enter(prover, site, (TwLoop){.var = axes.at[i].var, site->origin},
                  tw_int(prover->arena, 0), axes.at[i].extent);
}

isl_set *tw_list_points(TwAffine *affine, isl_set *where, TwExprs first, TwExprs second) {
  for (int i = 0; i < second.count; i++)
    tw_append(affine->arena, &first, second.at[i]);
  isl_set *points = isl_set_flatten(isl_map_wrap(tw_affine_map(affine, where, first)));
  return tw_affine_drop_unknowns(affine, points);
}

const TwExpr *tw_stage_instantiate(TwArena *arena, const TwStage *stage, const TwExpr *expr,
                                   TwExprs element, TwExprs point) {
  g_assert(element.count <= stage->axes.count && point.count <= stage->reduction_axes.count);
  TwVars axes = {0};
  for (int i = 0; i < element.count; i++)
    tw_append(arena, &axes, stage->axes.at[i].var);
  for (int i = 0; i < point.count; i++) {
    tw_append(arena, &axes, stage->reduction_axes.at[i].var);
    tw_append(arena, &element, point.at[i]);
  }
  return tw_expr_substitute(arena, expr, axes, element);
}
