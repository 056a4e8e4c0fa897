/* For each load of a stage, takes the stage's iterations, narrows them to those in which the
 * selects around the load evaluate it, and then to those in which an index is outside the shape.
 * That set must be empty. For B[i < n] = A[i + 1] with A: f32[n] it is { i = n - 1 }, whose
 * least point, n = 1 and i = 0, goes into the message. */
#include "core/proof/bounds.h"

#include "core/proof/loads.h"

/* The budget is for the whole kernel, and grows with it. */
enum { OPERATIONS_AT_START = 400000, OPERATIONS_PER_LOAD = 5000 };

static const char *format_shape(TwArena *arena, const TwTensor *tensor, TwBindings sizes) {
  const char *text = "";
  for (int i = 0; i < tensor->shape.count; i++) {
    int64_t extent = 0;
    tw_expr_evaluate(tensor->shape.at[i], sizes, &extent);
    text = tw_arena_printf(arena, "%s%s%" G_GINT64_FORMAT, text, i ? ", " : "", extent);
  }
  return text;
}

static const char *suggest_remedy(const TwAffine *affine, const TwExpr *load, TwBindings sizes) {
  for (int i = 0; i < load->tensor->shape.count; i++) {
    int64_t extent;
    if (tw_expr_evaluate(load->tensor->shape.at[i], sizes, &extent) && extent == 0)
      return _("Guard the read with select(), or rule out these sizes with `assume`.");
  }
  if (tw_exprs_need_data(load->args))
    return _("An index that comes from data must be clamped, guarded with select(), or bounded by "
             "its type.");
  return affine->is_inexact
             ? _("The index is not affine or may wrap, so clamp it or guard it with select().")
             : _("Change an extent, clamp the index, or guard the read with select().");
}

static bool refuse(TwAffine *affine, const TwStage *stage, const TwExpr *load, isl_set *outside,
                   GError **error) {
  TwArena *arena = affine->arena;
  const TwLocation *where = load->where ? load->where : &stage->where;
  const char *name = load->tensor->name;
  TwWitness witness;
  if (outside)
    isl_ctx_reset_operations(affine->ctx);
  if (!tw_find_witness(arena, tw_affine_map(affine, outside, load->args), affine->sizes,
                       affine->loops, &witness))
    return tw_fail(
        error, TW_ERROR_LIMIT, where,
        _("Showing that this read of %s stays in bounds takes more than the limit on the work of "
          "that check. Simplify its index and the conditions around it."),
        name);
  TwBindings values = witness.sizes;
  for (int i = 0; i < witness.iteration.count; i++)
    tw_append(arena, &values, witness.iteration.at[i]);
  const char *read =
      values.count == 0 ? tw_arena_printf(arena, _("it may read %s[%s]"), name, witness.element)
                        : tw_arena_printf(arena,
                                          affine->unknowns.count ? _("with %s it may read %s[%s]")
                                                                 : _("with %s it reads %s[%s]"),
                                          tw_format_bindings(arena, values), name, witness.element);
  return tw_fail(error, TW_ERROR_REFUSED, where,
                 _("%s can read %s out of bounds: %s, and the shape of %s is [%s]. %s"),
                 stage->tensor->name, name, read, name,
                 format_shape(arena, load->tensor, witness.sizes),
                 suggest_remedy(affine, load, witness.sizes));
}

static bool is_axis_of_extent(TwAxes axes, const TwExpr *index, const TwExpr *extent) {
  for (int i = 0; index->op == TW_OP_VAR && i < axes.count; i++)
    if (axes.at[i].var == index->var)
      return tw_expr_equal(axes.at[i].extent, extent);
  return false;
}

/* Most indices are an axis that runs over just their dimension. Those need no isl. */
static void list_doubtful(TwArena *arena, const TwStage *stage, const TwExpr *load,
                          TwExprs *indices, TwExprs *extents) {
  for (int d = 0; d < load->args.count; d++) {
    const TwExpr *index = load->args.at[d], *extent = load->tensor->shape.at[d];
    if (is_axis_of_extent(stage->axes, index, extent) ||
        is_axis_of_extent(stage->reduction_axes, index, extent))
      continue;
    tw_append(arena, indices, index);
    tw_append(arena, extents, extent);
  }
}

static bool check_stage(TwAffine affine, isl_set *sizes, const TwStage *stage, GError **error) {
  g_autoptr(isl_set) points = NULL;
  TwGuardedLoads loads = tw_list_guarded_loads(affine.arena, stage->value);
  for (int i = 0; i < loads.count; i++) {
    const TwExpr *load = loads.at[i].load;
    TwExprs indices = {0}, extents = {0};
    list_doubtful(affine.arena, stage, load, &indices, &extents);
    isl_ctx_set_max_operations(affine.ctx,
                               isl_ctx_get_max_operations(affine.ctx) + OPERATIONS_PER_LOAD);
    if (indices.count == 0)
      continue;
    if (!points) {
      points = tw_affine_enter_axes(&affine, isl_set_copy(sizes), stage->axes);
      points = tw_affine_enter_axes(&affine, points, stage->reduction_axes);
    }
    TwAffine local = affine;
    isl_set *outside = tw_narrow_to_outside(
        &local, tw_narrow_to_load(&local, isl_set_copy(points), loads.at[i]), indices, extents);
    if (isl_set_is_empty(outside) != isl_bool_true)
      return refuse(&local, stage, load, outside, error);
    isl_set_free(outside);
  }
  return true;
}

bool tw_kernel_check_bounds(const TwKernel *kernel, GError **error) {
  g_autoptr(isl_ctx) ctx = tw_isl_ctx_new(OPERATIONS_AT_START);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwAffine affine = {.ctx = ctx, .arena = arena, .sizes = kernel->sizes};
  g_autoptr(isl_set) sizes = tw_affine_start(&affine, kernel->assumptions);
  for (int i = 0; i < kernel->stages.count; i++)
    if (!check_stage(affine, sizes, kernel->stages.at[i], error))
      return false;
  return true;
}
