#include "canvas/scene/stencil.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"

enum { MAX_REACH = 16, MAX_LOADS = 512 };

/* The index of a ring buffer, before it wraps. */
static const TwExpr *unwrap(const TwExpr *index) {
  return tw_is_division_by_constant(index, &(int64_t){0}) && !tw_is_quotient(index)
             ? index->args.at[0]
             : index;
}

/* False if the load lies elsewhere. Otherwise `offsets` gets its place from the corner. */
static bool find_offsets(TwArena *arena, const TwStencil *stencil, const TwExpr *load,
                         int64_t *offsets) {
  if (stencil->tensor != load->tensor || stencil->corner.count != load->args.count)
    return false;
  for (int i = 0; i < load->args.count; i++) {
    offsets[i] = 0;
    const TwExpr *index = load->args.at[i], *corner = stencil->corner.at[i];
    if (!tw_expr_equal(index, corner) &&
        (index->lanes > 1 || corner->lanes > 1 ||
         !tw_linear_difference(arena, unwrap(index), unwrap(corner), &offsets[i])))
      return false;
    if (offsets[i] < -MAX_REACH || offsets[i] > stencil->extents[i] + MAX_REACH)
      return false;
  }
  return true;
}

static void add_load(TwArena *arena, TwStencils *stencils, const TwExpr *load) {
  int64_t *offsets = tw_new_array(arena, int64_t, load->args.count);
  for (int i = 0; i < stencils->count; i++) {
    TwStencil *stencil = &stencils->at[i];
    if (!find_offsets(arena, stencil, load, offsets))
      continue;
    for (int j = 0; j < load->args.count; j++) {
      stencil->corner.at[j] = offsets[j] < 0 ? load->args.at[j] : stencil->corner.at[j];
      stencil->extents[j] = MAX(stencil->extents[j], offsets[j] + 1) - MIN(offsets[j], 0);
    }
    tw_append(arena, &stencil->loads, load);
    return;
  }
  TwStencil stencil = {load->tensor, tw_list_copy(arena, load->args), .extents = offsets};
  for (int i = 0; i < load->args.count; i++)
    stencil.extents[i] = 1;
  tw_append(arena, &stencil.loads, load);
  tw_append(arena, stencils, stencil);
}

TwStencils tw_find_stencils(TwArena *arena, TwExprs loads) {
  g_autoptr(GHashTable) seen = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  TwStencils stencils = {0};
  for (int i = 0; i < loads.count; i++)
    if (g_hash_table_add(seen, (void *)loads.at[i]))
      add_load(arena, &stencils, loads.at[i]);
  return stencils;
}

static TwVars list_axes(TwArena *arena, const TwStage *stage) {
  TwVars axes = {0};
  for (int i = 0; i < stage->axes.count; i++)
    tw_append(arena, &axes, stage->axes.at[i].var);
  return axes;
}

/* `followed` has the elements of inlined stages that have been met. */
static void list_reads(TwArena *arena, const TwSchedule *schedule, const TwExpr *value,
                       TwExprs *followed, TwExprs *reads) {
  TwExprs loads = tw_expr_list_loads(arena, value);
  for (int i = 0; i < loads.count && reads->count < MAX_LOADS; i++) {
    const TwExpr *load = loads.at[i];
    const TwStageInfo *info = tw_schedule_find_stage(schedule, load->tensor->name);
    const TwStage *inlined =
        info && info->is_inlined
            ? tw_kernel_find_stage(tw_schedule_get_kernel(schedule), load->tensor)
            : NULL;
    if (!inlined) {
      tw_append(arena, reads, load);
      continue;
    }
    TwExprs element = {0};
    for (int j = 0; j < load->args.count; j++)
      tw_append(arena, &element, tw_linear_normalize(arena, load->args.at[j]));
    load = tw_load(arena, load->tensor, element);
    if (tw_exprs_find(*followed, load) >= 0)
      continue;
    tw_append(arena, followed, load);
    list_reads(arena, schedule,
               tw_expr_substitute(arena, inlined->value, list_axes(arena, inlined), element),
               followed, reads);
  }
}

/* How many elements more the reduction reads at an index, if it reads a window that moves by less
 * than its own length. */
static int64_t measure_window(TwArena *arena, const TwStage *stage, const TwExpr *index,
                              TwBindings sizes) {
  TwLinear linear = tw_linear_from_expr(arena, index);
  int64_t more = 0, extent, factor;
  for (int i = 0; i < stage->reduction_axes.count; i++) {
    TwAxis axis = stage->reduction_axes.at[i];
    factor = tw_linear_factor_of(linear, tw_var(arena, axis.var));
    if (factor != 0 && tw_expr_evaluate(axis.extent, sizes, &extent) && extent > 0 &&
        extent <= G_MAXINT16 && factor >= -MAX_REACH && factor <= MAX_REACH)
      more += ABS(factor) * (extent - 1);
  }
  for (int i = 0; i < stage->axes.count; i++) {
    factor = tw_linear_factor_of(linear, tw_var(arena, stage->axes.at[i].var));
    if (factor != 0 && factor >= -more - 1 && factor <= more + 1)
      return more;
  }
  return 0;
}

TwStencils tw_find_stage_stencils(TwArena *arena, const TwSchedule *schedule,
                                  const TwStageInfo *stage, TwBindings sizes) {
  const TwStage *defined =
      stage->kind == TW_STAGE_COMPUTED
          ? tw_kernel_find_stage(tw_schedule_get_kernel(schedule), stage->tensor)
          : NULL;
  TwExprs reads = {0};
  if (defined)
    list_reads(arena, schedule, defined->value, &(TwExprs){0}, &reads);
  TwStencils stencils = tw_find_stencils(arena, reads);
  for (int i = 0; defined && defined->reduction_axes.count > 0 && i < stencils.count; i++)
    for (int j = 0; j < stencils.at[i].corner.count; j++)
      stencils.at[i].extents[j] +=
          measure_window(arena, defined, stencils.at[i].corner.at[j], sizes);
  return stencils;
}

TwExprs tw_stencil_get_ranges(TwArena *arena, const TwStencil *stencil) {
  TwExprs ranges = tw_list_copy(arena, stencil->corner);
  for (int i = 0; i < ranges.count; i++) {
    if (stencil->extents[i] == 1)
      continue;
    const TwExpr *index = ranges.at[i];
    TwLinear base = tw_linear_from_expr(arena, unwrap(index));
    long long low = base.constant;
    base.constant = 0;
    const char *offsets =
        tw_arena_printf(arena, "%lld..%lld", low, low + (stencil->extents[i] - 1));
    const TwExpr *range = tw_add(arena, tw_linear_to_expr(arena, base),
                                 tw_var(arena, tw_var_new(arena, offsets, TW_INDEX)));
    ranges.at[i] = unwrap(index) == index
                       ? range
                       : tw_expr_with_args(arena, index, TW_EXPRS(range, index->args.at[1]));
  }
  return ranges;
}

static bool spreads(const TwStencil *stencil, int dimension) {
  return stencil->extents[dimension] > 1 && !tw_expr_is_int(stencil->corner.at[dimension], NULL);
}

const char *tw_stencil_describe_shape(TwArena *arena, const TwStencil *stencil) {
  int first = 0, last = stencil->corner.count - 1;
  while (first <= last && !spreads(stencil, first))
    first++;
  if (first > last)
    return NULL;
  while (!spreads(stencil, last))
    last--;
  if (stencil->corner.count == 1)
    return tw_arena_printf(arena, _("%lld wide"), (long long)stencil->extents[0]);
  if (first == last && last + 1 < stencil->corner.count)
    last++;
  else if (first == last)
    first--;
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = first; i <= last; i++)
    g_string_append_printf(text, "%s%lld", i > first ? " × " : "",
                           spreads(stencil, i) ? (long long)stencil->extents[i] : 1);
  return tw_arena_strdup(arena, text->str);
}
