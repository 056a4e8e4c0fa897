#include "canvas/scene/figures.h"

#include "core/device/touches.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"

#include <math.h>

static bool asks_if_first(const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (asks_if_first(expr->args.at[i]))
      return true;
  return expr->op == TW_OP_SELECT && expr->args.at[0]->op == TW_OP_GT;
}

/* It chooses its start or its end by whether this is the first time. */
bool tw_loop_slides(const TwLayout *layout, const TwStmt *loop) {
  const TwLoopInsight *insight = tw_insight_get_loop(layout->insight, loop);
  return insight && insight->last_trips < insight->trips &&
         (loop->loop.begin->op == TW_OP_SELECT || asks_if_first(loop->loop.end));
}

static bool has_conditions(const TwFunc *func, const char *name) {
  for (int i = func->factorings.count - 1; i >= 0; i--)
    if (g_strcmp0(func->factorings.at[i].partial->tensor->name, name) == 0)
      name = func->factorings.at[i].whole->tensor->name;
  for (int i = 0; i < func->kernel->stages.count; i++)
    if (g_strcmp0(func->kernel->stages.at[i]->tensor->name, name) == 0)
      return func->kernel->stages.at[i]->conditions.count > 0;
  return false;
}

/* Whether the bounds of a reduction's axis give it another range each time. */
static bool follows_bounds(const TwLayout *layout, const TwStmt *loop) {
  int64_t end;
  return loop->loop.is_reduction && loop->loop.bound == 0 &&
         !tw_expr_evaluate(loop->loop.end, layout->insight->sizes, &end) &&
         has_conditions(layout->func, loop->origin.stage);
}

TwRuler tw_measure_loop(const TwLayout *layout, const TwStmt *loop, TwBindings first) {
  const TwFor *header = &loop->loop;
  TwRuler ruler = {.trips = -1, .is_bounded = header->bound > 0, .depth = MAX(header->depth, 1)};
  const TwLoopInsight *insight = tw_insight_get_loop(layout->insight, loop);
  int64_t begin, end;
  if (insight)
    ruler.trips = insight->trips;
  else if (tw_expr_evaluate(header->begin, first, &begin) &&
           tw_expr_evaluate(header->end, first, &end))
    ruler.trips = MAX(end - begin, 0);
  ruler.grows = insight && header->bound == 0 && tw_expr_evaluate(header->end, first, &end) &&
                2 * end <= ruler.trips;
  ruler.follows_bounds = follows_bounds(layout, loop);
  if (insight && tw_loop_slides(layout, loop))
    ruler.later_trips = insight->last_trips;
  if (header->tile > 0 && header->tiled_extent &&
      tw_expr_evaluate(header->tiled_extent, first, &ruler.covered))
    ruler.tile = header->tile;
  return ruler;
}

char *tw_describe_tiles(int64_t extent, int64_t tile) {
  long long count = (MAX(extent, 0) + tile - 1) / tile, rest = extent % tile;
  const char *format =
      rest > 0 ? g_dngettext(GETTEXT_PACKAGE, "%lld tile of %lld, which has only %lld",
                             "%lld tiles of %lld, the last has %lld", count)
               : g_dngettext(GETTEXT_PACKAGE, "%lld tile of %lld", "%lld tiles of %lld", count);
  return g_strdup_printf(format, count, (long long)tile, rest);
}

static void append_clause(GString *text, const char *clause) {
  if (clause)
    g_string_append_printf(text, "%s%s", text->len > 0 ? " · " : "", clause);
}

static const char *describe_tail(TwTail tail) {
  switch (tail) {
  case TW_TAIL_PEEL: return _("last tile in a loop of its own");
  case TW_TAIL_SHIFT: return _("last tile overlaps");
  case TW_TAIL_PAD: return _("last tile padded");
  default: return NULL;
  }
}

char *tw_describe_loop(const TwStmt *loop, TwRuler ruler) {
  const TwFor *header = &loop->loop;
  GString *text = g_string_new(NULL);
  if ((!tw_expr_equals_int(header->begin, 0) && ruler.later_trips == 0) || ruler.trips < 0 ||
      ruler.follows_bounds) {
    g_autofree char *begin = tw_expr_to_text(header->begin);
    g_autofree char *end = tw_expr_to_text(header->end);
    g_string_printf(text, _("from %s to %s"), begin, end);
  } else if (ruler.grows) {
    g_string_printf(text, _("up to %lld"), (long long)ruler.trips);
  } else if (ruler.tile > 0 && (ruler.covered + ruler.tile - 1) / ruler.tile == ruler.trips) {
    g_autofree char *tiles = tw_describe_tiles(ruler.covered, ruler.tile);
    g_string_append(text, tiles);
  } else if (ruler.later_trips > 0) {
    g_string_printf(text, _("%lld at first, then %lld"), (long long)ruler.trips,
                    (long long)ruler.later_trips);
  } else if (header->end->op == TW_OP_VAR) {
    g_string_printf(text, "%s = %lld", header->end->var->name, (long long)ruler.trips);
  } else {
    g_string_printf(text, "%lld", (long long)ruler.trips);
  }
  append_clause(text, describe_tail(header->tail));
  append_clause(text, header->is_reduction ? _("reduction") : NULL);
  return g_string_free(text, FALSE);
}

char *tw_describe_shape(const TwLayout *layout, const TwTensor *buffer) {
  GString *text = g_string_new(tw_type_name(buffer->type));
  g_string_append_c(text, '[');
  for (int i = 0; i < buffer->shape.count; i++) {
    int64_t extent;
    g_string_append(text, i > 0 ? ", " : "");
    if (tw_expr_evaluate(buffer->shape.at[i], layout->insight->sizes, &extent))
      g_string_append_printf(text, "%lld", (long long)extent);
    else
      tw_expr_print(text, buffer->shape.at[i], NULL, NULL);
  }
  return g_string_free(g_string_append_c(text, ']'), FALSE);
}

char *tw_describe_part(const TwLayout *layout, const TwTensor *buffer) {
  if (buffer->depth > 0) {
    TwTensor slot = *buffer;
    slot.depth = 0;
    slot.shape = (TwExprs){.at = buffer->shape.at + 1, .count = buffer->shape.count - 1};
    g_autofree char *part = tw_describe_part(layout, &slot);
    return g_strdup_printf(_("%s, %d deep"), part, buffer->depth);
  }
  const TwTensor *whole = tw_tensor_held(buffer);
  int rank = buffer->shape.count, partial = 0, spread = 0;
  double count = 1;
  g_autoptr(GString) extents = g_string_new(NULL);
  long long first = rank > 0 ? tw_insight_get_extent(layout->insight, buffer, 0) : 1;
  bool has_whole_rows = false;
  for (int i = 0; i < rank; i++) {
    int64_t extent = tw_insight_get_extent(layout->insight, buffer, i);
    has_whole_rows =
        whole->shape.count == rank && extent == tw_insight_get_extent(layout->insight, whole, i);
    partial += !has_whole_rows;
    count *= (double)extent;
    spread += extent != 1;
    if (extent != 1)
      g_string_append_printf(extents, "%s%lld", spread > 1 ? " × " : "", (long long)extent);
  }
  const TwStageInfo *stage = tw_schedule_find_stage(layout->schedule, buffer->name);
  bool is_pack = stage && stage->kind == TW_STAGE_PACK;
  if (partial == 0 && spread > 1 && !is_pack)
    return g_strdup_printf(_("all %s"), extents->str);
  if (rank == 2 && has_whole_rows && !is_pack)
    return g_strdup_printf(g_dngettext(GETTEXT_PACKAGE, "%lld row", "%lld rows", first), first);
  if (spread <= 1)
    return g_strdup_printf(g_dngettext(GETTEXT_PACKAGE, "%.0f value", "%.0f values", (gulong)count),
                           count);
  return g_strdup(extents->str);
}

char *tw_describe_bytes(double bytes) {
  static const char *const formats[] = {N_("%.*f B"), N_("%.*f KiB"), N_("%.*f MiB"),
                                        N_("%.*f GiB")};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < G_N_ELEMENTS(formats); unit++)
    bytes /= 1024;
  return g_strdup_printf(_(formats[unit]), bytes < 10 && fabs(bytes - round(bytes)) >= 0.05, bytes);
}

double tw_layout_count_bytes(const TwLayout *layout, const TwTensor *buffer) {
  return tw_type_size(buffer->type) * tw_insight_count_elements(layout->insight, buffer);
}

/* An accumulator stays in registers when no serial loop indexes it. */
static bool is_register_tile(const TwLayout *layout, const TwTensor *buffer, const TwStmt *stmt) {
  for (int i = 0; stmt && i < layout->insight->stores.count; i++) {
    const TwStoreInsight *store = &layout->insight->stores.at[i];
    if (store->stmt->store.buffer != buffer || store->stmt->origin.role != TW_ROLE_UPDATE)
      continue;
    bool is_vector = store->call != NULL;
    for (int j = 0; !store->call && j < store->loops.count; j++) {
      const TwFor *loop = &store->loops.at[j]->loop;
      is_vector |= loop->mark == TW_LOOP_VECTOR;
      for (int k = 0; loop->mark == TW_LOOP_SERIAL && k < store->stmt->store.indices.count; k++)
        if (tw_expr_uses_var(store->stmt->store.indices.at[k], loop->var))
          return false;
    }
    return is_vector;
  }
  return false;
}

char *tw_describe_footprint(const TwLayout *layout, const TwTensor *buffer, const TwStmt *stmt) {
  const TwMachine *machine = layout->machine;
  double bytes = tw_layout_count_bytes(layout, buffer);
  if (buffer->memory) {
    g_autofree char *size = tw_describe_bytes(bytes);
    return g_strdup_printf(_("%s in %s"), size, buffer->memory->name);
  }
  double registers = bytes / machine->vector_bytes;
  if (registers >= 1 && registers <= 2 * machine->vector_registers &&
      is_register_tile(layout, buffer, stmt))
    return g_strdup_printf(registers > machine->vector_registers
                               ? _("%.0f vectors, for %d registers")
                               : _("%.0f of %d registers"),
                           registers, machine->vector_registers);
  /* Its size alone does not say which cache it stays in: it shares them with all else. */
  return tw_describe_bytes(bytes);
}

static void append_axis(GString *text, TwAxis axis) {
  g_autofree char *low = axis.low ? tw_expr_to_text(axis.low) : NULL;
  g_autofree char *high = axis.high ? tw_expr_to_text(axis.high) : NULL;
  g_string_append_printf(text, "%s%s%s%s%s", low ? low : "", low ? " ≤ " : "", axis.var->name,
                         high ? " < " : "", high ? high : "");
}

char *tw_describe_reduction(const TwStage *stage) {
  if (!stage || stage->reduction_axes.count == 0)
    return NULL;
  const char *reducer = stage->reducer == TW_OP_ADD   ? "sum"
                        : stage->reducer == TW_OP_MUL ? "prod"
                                                      : tw_op_name(stage->reducer);
  g_autoptr(GString) axes = g_string_new(NULL);
  for (int i = 0; i < stage->reduction_axes.count; i++)
    append_axis(g_string_append(axes, i > 0 ? ", " : ""), stage->reduction_axes.at[i]);
  return g_strdup_printf(_("%s over %s"), reducer, axes->str);
}

char *tw_describe_jump(const TwAccessInsight *access) {
  if (!access || tw_buffer_is_on_device(access->buffer) || access->is_irregular ||
      ABS(access->stride) <= 1)
    return NULL;
  return g_strdup_printf(_("stride %lld"), (long long)access->stride);
}

char *tw_describe_stride(const TwStoreInsight *store, const TwAccessInsight *access) {
  if (!access || !store->innermost)
    return NULL;
  const char *loop = store->innermost->loop.var->name;
  if (access->is_irregular)
    return g_strdup_printf(_("No one stride along %s."), loop);
  if (access->stride == 0)
    return g_strdup_printf(_("The same element all along %s."), loop);
  TwExprs indices = tw_store_get_indices(store, access);
  TwVars strides = access->buffer->strides;
  for (int i = 0; i < strides.count; i++)
    if (tw_expr_uses_var(indices.at[i], store->innermost->loop.var))
      return g_strdup_printf(_("The stride along %s follows %s, and is %lld if there are no gaps."),
                             loop, strides.at[i]->name, (long long)access->stride);
  if (access->stride == 1)
    return g_strdup_printf(_("Contiguous along %s."), loop);
  return g_strdup_printf(_("A stride of %lld elements along %s."), (long long)access->stride, loop);
}
