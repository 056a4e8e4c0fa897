/* For each load of a stage, takes the stage's iterations, narrows them to those in which the
 * selects around the load evaluate it, and then to those in which an index is outside the shape.
 * That set must be empty. For B[i < n] = A[i + 1] with A: f32[n] it is { i = n - 1 }, whose
 * least point, n = 1 and i = 0, goes into the message.
 *
 * Where data decides, the set is seldom empty at first, and data-bounds.c takes a closer look.
 *
 * One stage may test a float from which another computes the index. If a schedule has both evaluate
 * it, one may fuse a multiply and an add that the other rounds, and the index can then be one too
 * far. Such an index gets a clamp, which changes it only then. */
#include "core/proof/bounds.h"

#include "core/ir/assumed.h"
#include "core/ir/domain.h"
#include "core/ir/print.h"
#include "core/ir/products.h"
#include "core/ir/walk.h"
#include "core/ir/widening.h"
#include "core/proof/bad-reads.h"
#include "core/proof/data-bounds.h"
#include "core/proof/product-reads.h"

/* The budget is for the whole kernel, and grows with it. */
enum { OPERATIONS_AT_START = 400000, OPERATIONS_PER_LOAD = 5000 };
enum { MOST_DATA_SHOWN = 6 };

static const char *format_shape(TwArena *arena, const TwTensor *tensor, TwBindings sizes) {
  const char *text = "";
  for (int i = 0; i < tensor->shape.count; i++) {
    int64_t extent = 0;
    tw_expr_evaluate(tensor->shape.at[i], sizes, &extent);
    text = tw_arena_printf(arena, "%s%s%" G_GINT64_FORMAT, text, i ? ", " : "", extent);
  }
  return text;
}

typedef struct {
  TwArena *arena;
  const TwKernel *kernel;
  TwDataBounds *data; /* made when it is first needed */
  TwExprs products;   /* the kernel's, and those that its reads rely on */
} BoundsCheck;

static bool stays_inside(BoundsCheck *check, TwDoubtfulRead read) {
  if (!check->data)
    check->data =
        tw_arena_adopt(check->arena, tw_data_bounds_new(check->kernel, TW_FLOATS_AS_THEY_ARE),
                       (GDestroyNotify)tw_data_bounds_free);
  return tw_read_stays_inside(check->data, read);
}

static bool stays_inside_if(BoundsCheck *check, TwDoubtfulRead read, const TwExpr *condition) {
  tw_append(check->arena, &read.load.guards, (TwGuard){condition, true});
  return stays_inside(check, read);
}

static bool stays_inside_with(const BoundsCheck *check, TwDoubtfulRead read, TwFloatModel model) {
  g_autoptr(TwDataBounds) bounds = tw_data_bounds_new(check->kernel, model);
  return tw_load_is_indirect(read.load) && tw_read_stays_inside(bounds, read);
}

/* Whether the user has tried to bound the index already. */
static bool is_limited(TwDoubtfulRead read) {
  for (int i = 0; i < read.indices.count; i++)
    if (tw_expr_has_op(read.indices.at[i], TW_OPS_EXTREME | TW_OPS_CHOICE))
      return true;
  return read.load.guards.count > 0;
}

/* Adds x == x for each float that is converted in `expr`, as it is before any clamp. */
static void list_nan_tests(TwArena *arena, const TwExpr *expr, TwExprs *tests) {
  if (tw_type_is_float(expr->type) && !tw_op_is(expr->op, TW_OPS_EXTREME | TW_OPS_ROUNDING)) {
    const TwExpr *number = tw_type_is_half(expr->type) ? tw_cast(arena, TW_F32, expr) : expr;
    const TwExpr *test = tw_binary(arena, TW_OP_EQ, number, number);
    bool is_converted = expr->op == TW_OP_CAST && !tw_type_is_half(expr->args.at[0]->type);
    if (expr->op != TW_OP_CONST && !is_converted && tw_exprs_find(*tests, test) < 0)
      tw_append(arena, tests, test);
    return;
  }
  /* What only a branch loads cannot be tested beforehand. */
  for (int i = 0;
       expr->op != TW_OP_LOAD && !tw_op_is(expr->op, TW_OPS_LAZY) && i < expr->args.count; i++)
    list_nan_tests(arena, expr->args.at[i], tests);
}

static const char *suggest_nan_remedy(BoundsCheck *check, TwDoubtfulRead read) {
  TwArena *arena = check->arena;
  const char *cause = _("Only NaN does this. It converts to 0, it can pass through min, max and "
                        "clamp, and every comparison with it but != is false.");
  TwExprs tests = {0};
  for (int i = 0; i < read.indices.count; i++)
    list_nan_tests(arena, read.indices.at[i], &tests);
  const TwExpr *test = tw_and_all(arena, tests);
  if (!test || !stays_inside_if(check, read, test))
    return tw_arena_printf(arena, _("%s Guard the read with select() on the integer index."),
                           cause);
  g_autofree char *text = tw_expr_to_text(test);
  return tw_arena_printf(arena, _("%s Guard the read with select(%s, …), which leaves NaN out."),
                         cause, text);
}

static bool stays_inside_assuming(const BoundsCheck *check, TwDoubtfulRead read,
                                  const TwExpr *assumption) {
  TwKernel kernel = *check->kernel;
  tw_append(check->arena, &kernel.assumptions, assumption);
  g_autoptr(TwDataBounds) bounds = tw_data_bounds_new(&kernel, TW_FLOATS_AS_THEY_ARE);
  return tw_read_stays_inside(bounds, read) ||
         tw_read_follows_from_products(check->arena, &kernel, read, &(TwExprs){0});
}

/* That each extent in doubt stands in the relation `op` to `limit`; NULL if they are constants. */
static const TwExpr *limit_extents(TwArena *arena, TwDoubtfulRead read, TwOp op, int64_t limit) {
  TwExprs tests = {0};
  for (int i = 0; i < read.extents.count; i++)
    if (!tw_expr_is_int(read.extents.at[i], NULL) &&
        tw_exprs_find(read.extents, read.extents.at[i]) == i)
      tw_append(arena, &tests, tw_binary(arena, op, read.extents.at[i], tw_int(arena, limit)));
  return tw_and_all(arena, tests);
}

/* Some reads go wrong only in an empty tensor, or in one so long that f32 rounds or i32 wraps. */
static const TwExpr *find_assumption(const BoundsCheck *check, TwDoubtfulRead read) {
  TwArena *arena = check->arena;
  const TwExpr *is_filled = limit_extents(arena, read, TW_OP_GT, 0);
  const TwExpr *is_short = limit_extents(arena, read, TW_OP_LE, INT64_C(1) << FLT_MANT_DIG);
  const TwExpr *choices[] = {is_filled, is_short, tw_and(arena, is_filled, is_short)};
  for (size_t i = 0; is_filled && i < G_N_ELEMENTS(choices); i++)
    if (stays_inside_assuming(check, read, choices[i]))
      return choices[i];
  return NULL;
}

static bool may_be_empty(BoundsCheck *check, TwDoubtfulRead read) {
  read.indices = tw_list_copy(check->arena, read.indices);
  for (int i = 0; i < read.indices.count; i++)
    read.indices.at[i] = tw_int(check->arena, 0);
  return !stays_inside(check, read) &&
         !tw_read_follows_from_products(check->arena, check->kernel, read, &(TwExprs){0});
}

static const char *spell(TwArena *arena, const TwExpr *expr) {
  return tw_arena_adopt(arena, tw_expr_to_text(expr), g_free);
}

/* Each remedy that depends on the kernel is tried before it is named. */
static const char *suggest_remedy(BoundsCheck *check, TwDoubtfulRead read, bool is_exact) {
  TwArena *arena = check->arena;
  if (stays_inside_with(check, read, TW_FLOATS_WITHOUT_NAN))
    return suggest_nan_remedy(check, read);
  const TwExpr *assumption = find_assumption(check, read);
  if (assumption)
    return tw_arena_printf(arena, _("Rule out such sizes with `assume %s`."),
                           spell(arena, assumption));
  if (may_be_empty(check, read)) {
    assumption = limit_extents(arena, read, TW_OP_GT, 0);
    return assumption ? tw_arena_printf(arena,
                                        _("Guard the read with select() on the integer index, or "
                                          "clamp that and add `assume %s`."),
                                        spell(arena, assumption))
                      : _("Guard the read with select() on the integer index.");
  }
  if (tw_exprs_need_data(read.indices))
    return is_limited(read) ? _("Its tests and limits are not enough. Clamp the whole index as an "
                                "i64, or test that with select().")
                            : _("An index that comes from data must be clamped, guarded with "
                                "select(), or bounded by its type.");
  return is_exact ? _("Change an extent, clamp the index, or guard the read with select().")
                  : _("Clamp the index, or guard the read with select().");
}

/* For an index that is just an input, of which the caller may know more. */
static const char *offer_data_assumption(TwArena *arena, TwDoubtfulRead read, const char *remedy) {
  for (int i = 0; i < read.indices.count; i++) {
    const TwExpr *datum = read.indices.at[i];
    while (datum->op == TW_OP_CAST && tw_type_is_integer(datum->args.at[0]->type))
      datum = datum->args.at[0];
    bool is_element = datum->op == TW_OP_LOAD && datum->tensor->kind == TW_TENSOR_INPUT;
    if (is_element || (datum->op == TW_OP_VAR && datum->type != TW_INDEX))
      return tw_arena_printf(arena, _("%s If the caller ensures it, write `assume 0 <= %s < %s`."),
                             remedy, is_element ? datum->tensor->name : datum->var->name,
                             spell(arena, read.extents.at[i]));
  }
  return remedy;
}

/* The one input from which the axis gets its bounds, if nothing is assumed of it yet; or NULL. */
static const TwTensor *find_bounding_input(const BoundsCheck *check, TwAxis axis) {
  TwExprs loads = axis.high ? tw_expr_list_loads(check->arena, axis.high) : (TwExprs){0};
  for (int i = 0; i < loads.count; i++)
    if (loads.at[i]->tensor != loads.at[0]->tensor ||
        loads.at[i]->tensor->kind != TW_TENSOR_INPUT ||
        tw_find_assumed(check->arena, check->kernel->data_assumptions, loads.at[i]))
      return NULL;
  return loads.count > 0 ? loads.at[0]->tensor : NULL;
}

/* For an index that is an axis, whose bounds the caller may know more of. */
static const char *offer_bound_assumption(const BoundsCheck *check, TwDoubtfulRead read,
                                          const char *remedy) {
  TwArena *arena = check->arena;
  TwAxes axes = read.stage->reduction_axes;
  for (int i = 0; i < read.indices.count; i++)
    for (int j = 0; j < axes.count; j++) {
      const TwTensor *input = find_bounding_input(check, axes.at[j]);
      if (input && tw_expr_equal(tw_strip_widening(read.indices.at[i]),
                                 tw_strip_widening(tw_axis_get_position(arena, axes.at[j]))))
        return tw_arena_printf(arena,
                               _("Limit the bound with min(), or if the caller ensures it, write "
                                 "`assume 0 <= %s <= %s`."),
                               input->name, spell(arena, read.extents.at[i]));
    }
  return remedy;
}

static const char *describe_example(TwArena *arena, const char *name, const TwBadRead *example) {
  const char *given = tw_format_bindings(arena, example->point);
  for (int i = 0; i < MIN(example->data.count, MOST_DATA_SHOWN); i++)
    given = tw_arena_printf(arena, "%s%s%s", given, *given ? ", " : "", example->data.at[i]);
  if (!*given)
    return tw_arena_printf(arena, _("it reads %s[%s]"), name, example->element);
  return tw_arena_printf(arena,
                         example->data.count > MOST_DATA_SHOWN
                             ? _("with %s and further data it may read %s[%s]")
                         : example->has_nan ? _("with %s it may read %s[%s]")
                                            : _("with %s it reads %s[%s]"),
                         given, name, example->element);
}

static bool refuse(BoundsCheck *check, TwAffine *affine, TwDoubtfulRead read, isl_set *outside,
                   GError **error) {
  TwArena *arena = check->arena;
  const TwExpr *load = read.load.load;
  const TwLocation *where = load->where ? load->where : &read.stage->where;
  const char *name = load->tensor->name, *reader = read.stage->tensor->name;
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
  if (!error)
    return false;
  TwBindings guess = witness.sizes;
  for (int i = 0; i < witness.iteration.count; i++)
    tw_append(arena, &guess, witness.iteration.at[i]);
  const char *remedy =
      suggest_remedy(check, read, affine->unknowns.count == 0 && !affine->is_inexact);
  remedy = offer_data_assumption(arena, read, offer_bound_assumption(check, read, remedy));
  TwBadRead example;
  if (!tw_find_bad_read(arena, check->kernel, read.stage, read.load, guess, &example))
    return tw_fail(error, TW_ERROR_REFUSED, where,
                   _("%s may read %s out of bounds: no example was found, but the index could not "
                     "be shown to stay inside. %s"),
                   reader, name, remedy);
  example.point = tw_stage_show_point(arena, read.stage, example.point);
  return tw_fail(error, TW_ERROR_REFUSED, where,
                 _("%s can read %s out of bounds: %s, and the shape of %s is [%s]. %s"), reader,
                 name, describe_example(arena, name, &example), name,
                 format_shape(arena, load->tensor, example.point), remedy);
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

typedef struct {
  TwArena *arena;
  const TwStage *stage;
  TwExprs loads;
  TwExprs maybe_empty; /* those of them whose tensor may have no element to clamp to */
} Clamping;

static const TwExpr *clamp_load(const TwExpr *load, void *data) {
  const Clamping *clamping = data;
  TwArena *arena = clamping->arena;
  if (tw_exprs_find(clamping->loads, load) < 0)
    return NULL;
  TwExprs indices = tw_list_copy(
      arena,
      tw_exprs_rewrite(load->args, &(TwRewriter){arena, .before_expr = clamp_load, .data = data}));
  const TwExpr *zero = tw_int(arena, 0), *is_filled = NULL;
  for (int d = 0; d < indices.count; d++) {
    const TwExpr *extent = load->tensor->shape.at[d];
    if (is_axis_of_extent(clamping->stage->axes, indices.at[d], extent) ||
        is_axis_of_extent(clamping->stage->reduction_axes, indices.at[d], extent))
      continue;
    indices.at[d] = tw_min(arena, tw_max(arena, indices.at[d], zero), tw_offset(arena, extent, -1));
    is_filled = tw_and(arena, is_filled, tw_binary(arena, TW_OP_GT, extent, zero));
  }
  const TwExpr *clamped = tw_load_at(arena, load->tensor, indices, load->where);
  return tw_exprs_find(clamping->maybe_empty, load) < 0
             ? clamped
             : tw_select(arena, is_filled, clamped, tw_const(arena, load->type, (TwValue){0}));
}

/* Whether the read is safe, perhaps once `clamping` has had its way. */
static bool admits(BoundsCheck *check, TwDoubtfulRead read, Clamping *clamping) {
  if ((tw_load_is_indirect(read.load) && stays_inside(check, read)) ||
      tw_read_follows_from_products(clamping->arena, check->kernel, read, &check->products))
    return true;
  if (!stays_inside_with(check, read, TW_FLOATS_ROUNDED_ALIKE))
    return false;
  tw_append(clamping->arena, &clamping->loads, read.load.load);
  if (may_be_empty(check, read))
    tw_append(clamping->arena, &clamping->maybe_empty, read.load.load);
  return true;
}

static bool check_stage(BoundsCheck *check, TwAffine affine, isl_set *sizes, const TwStage *stage,
                        Clamping *clamping, GError **error) {
  g_autoptr(isl_set) points = NULL;
  TwGuardedLoads loads =
      tw_list_guarded_loads(affine.arena, tw_stage_get_term(affine.arena, stage));
  for (int i = 0; i < loads.count; i++) {
    const TwExpr *load = loads.at[i].load;
    TwExprs indices = {0}, extents = {0};
    list_doubtful(affine.arena, stage, load, &indices, &extents);
    isl_ctx_set_max_operations(affine.ctx,
                               isl_ctx_get_max_operations(affine.ctx) + OPERATIONS_PER_LOAD);
    TwDoubtfulRead read = {stage, loads.at[i], indices, extents};
    /* isl would spend its budget on the cases of nested quotients. */
    if (indices.count == 0 ||
        (tw_exprs_are_nonlinear(indices) && tw_read_follows_from_own_products(check->kernel, read)))
      continue;
    if (!points) {
      points = tw_affine_enter_axes(&affine, isl_set_copy(sizes), stage->axes);
      points = tw_affine_enter_axes(&affine, points, stage->reduction_axes);
    }
    TwAffine local = affine;
    isl_set *outside = tw_narrow_to_outside(
        &local, tw_narrow_to_load(&local, isl_set_copy(points), loads.at[i]), indices, extents);
    isl_bool is_empty = isl_set_is_empty(outside);
    if (is_empty == isl_bool_error && points &&
        tw_read_follows_from_products(clamping->arena, check->kernel, read, &check->products)) {
      isl_ctx_reset_error(affine.ctx);
      isl_ctx_reset_operations(affine.ctx);
    } else if (is_empty != isl_bool_true &&
               !(is_empty == isl_bool_false && admits(check, read, clamping))) {
      refuse(check, &local, read, outside, error);
      tw_error_set_detail(error, TW_DETAIL_READ, load->where, clamping->arena);
      return false;
    }
    isl_set_free(outside);
  }
  return true;
}

/* A bound is loaded wherever the axes that it uses are in range, even if another is empty. */
static bool check_data_ends(BoundsCheck *check, TwAffine affine, isl_set *sizes,
                            const TwStage *stage, Clamping *clamping, GError **error) {
  for (int i = 0; i < stage->data_ends.count; i++)
    if (!check_stage(check, affine, sizes,
                     tw_data_end_to_stage(check->arena, stage, stage->data_ends.at[i]), clamping,
                     error))
      return false;
  return true;
}

bool tw_kernel_check_bounds(TwArena *home, TwKernel *kernel, GError **error) {
  g_autoptr(isl_ctx) ctx = tw_isl_ctx_new(OPERATIONS_AT_START);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwAffine affine = {
      .ctx = ctx, .arena = arena, .sizes = kernel->sizes, .assumed = kernel->data_assumptions};
  g_autoptr(isl_set) sizes = tw_affine_start(&affine, kernel->assumptions);
  BoundsCheck check = {arena, kernel, .products = kernel->products};
  for (int i = 0; i < kernel->stages.count; i++) {
    Clamping clamping = {.arena = home, .stage = kernel->stages.at[i]};
    if (!check_data_ends(&check, affine, sizes, kernel->stages.at[i], &clamping, error) ||
        !check_stage(&check, affine, sizes, kernel->stages.at[i], &clamping, error))
      return false;
    if (clamping.loads.count == 0)
      continue;
    TwStage *stage = tw_clone(home, TwStage, kernel->stages.at[i]);
    TwRewriter clamper = {home, .before_expr = clamp_load, .data = &clamping};
    stage->value = tw_expr_rewrite(stage->value, &clamper);
    stage->data_ends = tw_list_copy(home, stage->data_ends);
    for (int j = 0; j < stage->data_ends.count; j++)
      stage->data_ends.at[j].value = tw_expr_rewrite(stage->data_ends.at[j].value, &clamper);
    tw_stage_collect_bounds(home, stage);
    kernel->stages.at[i] = stage;
  }
  kernel->products = check.products;
  return true;
}
