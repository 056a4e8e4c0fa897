#include "core/autoschedule/shape.h"

#include "core/analysis/linear.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"
#include "core/passes/backend/vector-access.h"
#include "core/schedule/carried.h"

enum { LEAST_CONTRACTION_DEPTH = 16, MOST_TRIPS = 1 << 28 };

/* `seen` has the elements of inlined stages too, so that each is followed once. */
static void add_loads(const TwCandidateDraft *draft, const TwExpr *value, GHashTable *seen,
                      TwExprs *loads) {
  TwArena *arena = draft->arena;
  const TwKernel *kernel = tw_schedule_get_kernel(draft->schedule);
  TwExprs found = tw_expr_list_loads(arena, value);
  for (int i = 0; i < found.count; i++) {
    const TwExpr *load = found.at[i];
    const TwStage *source = tw_kernel_find_stage(kernel, load->tensor);
    if (!source || !tw_schedule_find_stage(draft->schedule, load->tensor->name)->is_inlined) {
      if (g_hash_table_add(seen, (void *)load))
        tw_append(arena, loads, load);
      continue;
    }
    TwVars axes = {0};
    TwExprs element = {0};
    for (int j = 0; j < source->axes.count; j++) {
      tw_append(arena, &axes, source->axes.at[j].var);
      tw_append(arena, &element, tw_linear_normalize(arena, load->args.at[j]));
    }
    if (g_hash_table_add(seen, (void *)tw_load(arena, load->tensor, element)))
      add_loads(draft, tw_expr_substitute(arena, source->value, axes, element), seen, loads);
  }
}

static TwExprs list_term_loads(const TwCandidateDraft *draft, const TwStage *stage) {
  TwStage term = *stage;
  term.data_ends.count = 0;
  return tw_draft_list_loads(draft, &term);
}

TwExprs tw_draft_list_loads(const TwCandidateDraft *draft, const TwStage *stage) {
  g_autoptr(GHashTable) seen = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  TwExprs loads = {0};
  add_loads(draft, stage->value, seen, &loads);
  for (int i = 0; i < stage->data_ends.count; i++)
    add_loads(draft, stage->data_ends.at[i].value, seen, &loads);
  return loads;
}

static bool is_in_call(const TwInsight *insight, const TwLoopInsight *loop) {
  for (int i = loop->first_store; i < loop->end_store; i++) {
    const TwStoreInsight *store = &insight->stores.at[i];
    for (int j = store->outside_call; store->call && j < store->loops.count; j++)
      if (store->loops.at[j] == loop->stmt)
        return true;
  }
  return false;
}

/* A loop that the stages of a recurrence share is known to the nest by the first of them. */
static const TwLoopInsight *find_loop(const TwInsight *insight, const TwStage *stage,
                                      const char *loop) {
  const TwLoopInsight *found = tw_insight_find_loop(insight, stage->tensor->name, loop);
  TwStages stages = insight->nest->kernel->stages;
  for (int i = 0; !found && stage->recurrence && i < stages.count; i++)
    if (stages.at[i]->recurrence == stage->recurrence)
      found = tw_insight_find_loop(insight, stages.at[i]->tensor->name, loop);
  return found;
}

static TwShapeLoop read_loop(TwArena *arena, const TwInsight *insight, const TwStage *stage,
                             const TwLoopInfo *info) {
  const TwLoopInsight *counts = find_loop(insight, stage, info->name);
  int axis = info->axes.count > 0 ? info->axes.at[info->axes.count - 1] : G_MAXINT;
  return (TwShapeLoop){tw_arena_strdup(arena, info->name),
                       axis < tw_stage_count_axes(stage) ? tw_stage_get_axis(stage, axis).var
                                                         : NULL,
                       counts ? (int)CLAMP(counts->trips, 1, MOST_TRIPS) : 1,
                       counts && counts->last_trips < counts->trips,
                       counts ? counts->stmt->loop.bound : 0,
                       info->mark,
                       info->is_reduction,
                       counts && is_in_call(insight, counts)};
}

/* Inside the reduction, such an axis would make that run over its hull. */
static bool selects_bounds(const TwStage *stage, int index) {
  for (int i = 0; index < stage->axes.count && i < stage->data_ends.count; i++)
    if (tw_expr_uses_var(stage->data_ends.at[i].value, stage->axes.at[index].var))
      return true;
  return false;
}

static void add_axis(const TwCandidateDraft *draft, TwStageShape *shape, int index) {
  bool is_carried = false;
  TwShapeAxis axis = {tw_stage_get_axis(shape->stage, index).var, 1, 1};
  for (int i = 0; i < shape->loops.count; i++) {
    if (shape->loops.at[i].axis != axis.var)
      continue;
    is_carried |= tw_loop_carries(draft->schedule, tw_loop(shape->name, shape->loops.at[i].name));
    axis.trips = shape->loops.at[i].trips;
    axis.extent = (int)MIN((int64_t)axis.extent * axis.trips, MOST_TRIPS);
  }
  bool is_reduction = index >= shape->stage->axes.count;
  if (axis.extent > 1 && !is_carried && !selects_bounds(shape->stage, index))
    tw_append(draft->arena, is_reduction ? &shape->reduction : &shape->spatial, axis);
  shape->depth *= is_reduction ? axis.extent : 1;
}

static void set_channels_aside(TwStageShape *shape) {
  if (shape->spatial.count < 2 || tw_shape_is_contraction(shape))
    return;
  const TwShapeAxis *last = &shape->spatial.at[shape->spatial.count - 1];
  const TwShapeLoop *loop = &shape->loops.at[tw_shape_loops_find(shape->loops, last->var)];
  if (last->extent <= TW_LARGEST_SHUFFLED_STRIDE && loop->bound == last->extent &&
      last[-1].extent >= shape->lanes) {
    shape->channels = last;
    shape->spatial.count--;
  }
}

TwStageShape tw_find_shape(TwCandidateDraft *draft, const TwStage *stage) {
  const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, stage->tensor->name);
  const TwInsight *insight = tw_draft_survey(draft, stage->tensor->name);
  TwStageShape shape = {
      .name = stage->tensor->name,
      .stage = stage,
      .loads = list_term_loads(draft, stage),
      .depth = 1,
      .lanes = MAX(draft->machine.vector_bytes / tw_type_size(stage->tensor->type), 1)};
  for (int i = 0; i < info->loops.count; i++) {
    TwShapeLoop loop = read_loop(draft->arena, insight, stage, &info->loops.at[i]);
    shape.is_vectorized |= loop.mark == TW_LOOP_VECTOR;
    shape.is_called |= loop.is_called;
    tw_append(draft->arena, &shape.loops, loop);
  }
  for (int i = 0; i < tw_stage_count_axes(stage); i++)
    add_axis(draft, &shape, i);
  for (int i = 0; i < insight->nest->factorings.count; i++)
    shape.is_factored |= insight->nest->factorings.at[i].merge->tensor == stage->tensor;
  set_channels_aside(&shape);
  return shape;
}

static bool is_reused(const TwStageShape *shape, const TwExpr *load) {
  for (int i = 0; i < shape->spatial.count; i++)
    if (!tw_expr_uses_var(load, shape->spatial.at[i].var))
      return true;
  return false;
}

bool tw_shape_is_contraction(const TwStageShape *shape) {
  bool is_all_reused =
      shape->depth >= LEAST_CONTRACTION_DEPTH && shape->spatial.count >= 2 && !shape->is_factored;
  for (int i = 0; i < shape->loads.count; i++)
    is_all_reused &= is_reused(shape, shape->loads.at[i]);
  return is_all_reused;
}

bool tw_shape_is_slanted(const TwStageShape *shape) {
  for (int i = 0; i < shape->spatial.count; i++)
    if (tw_exprs_use_var(shape->stage->conditions, shape->spatial.at[i].var))
      return true;
  return false;
}

int tw_shape_axis_count_tiled(const TwShapeAxis *axis, int tile) {
  return tile % axis->trips == 0 ? axis->extent : axis->trips;
}

int tw_shape_loops_find(TwShapeLoops loops, const TwVar *axis) {
  int index = loops.count - 1;
  while (index >= 0 && loops.at[index].axis != axis)
    index--;
  return index;
}

TwStrings tw_shape_loops_list_names(TwArena *arena, TwShapeLoops loops) {
  TwStrings names = {0};
  for (int i = 0; i < loops.count; i++)
    tw_append(arena, &names, loops.at[i].name);
  return names;
}

static bool is_multiple_of(const TwExpr *index, const TwVar *axis) {
  for (int i = 0; i < index->args.count; i++)
    if (tw_expr_uses_var(index->args.at[i], axis) &&
        (index->op == TW_OP_MUL || is_multiple_of(index->args.at[i], axis)))
      return true;
  return false;
}

bool tw_load_is_strided(const TwExpr *load, const TwVar *axis) {
  for (int i = 0; i < load->args.count; i++)
    if (i < load->args.count - 1 ? tw_expr_uses_var(load->args.at[i], axis)
                                 : is_multiple_of(load->args.at[i], axis))
      return true;
  return false;
}

bool tw_shape_reads_whole_pixels(const TwStageShape *shape) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwVar *pixel = shape->spatial.at[shape->spatial.count - 1].var;
  for (int i = 0; i < shape->loads.count; i++) {
    const TwExpr *load = shape->loads.at[i];
    int last = load->args.count - 1;
    int64_t step = 0;
    if (tw_expr_uses_var(load, pixel) &&
        (last < 1 || load->args.at[last]->op != TW_OP_VAR ||
         load->args.at[last]->var != shape->channels->var ||
         !tw_expr_equals_int(load->tensor->shape.at[last], shape->channels->extent) ||
         !tw_linear_isolate(arena, load->args.at[last - 1], pixel, &step, NULL) || step != 1))
      return false;
  }
  return true;
}

bool tw_load_is_pointwise(const TwExpr *load, const TwStage *reader) {
  for (int i = 0; i < tw_stage_count_axes(reader); i++)
    if (!tw_expr_uses_var(load, tw_stage_get_axis(reader, i).var))
      return false;
  return tw_stage_count_axes(reader) <= load->args.count;
}
