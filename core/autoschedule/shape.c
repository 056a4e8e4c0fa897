#include "core/autoschedule/shape.h"

#include "core/insight/insight.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

static void add_loads(const TwCandidateDraft *draft, const TwExpr *value, TwExprs *loads) {
  const TwKernel *kernel = tw_schedule_get_kernel(draft->schedule);
  TwExprs found = tw_expr_list_loads(draft->arena, value);
  for (int i = 0; i < found.count; i++) {
    const TwExpr *load = found.at[i];
    const TwStage *source = tw_kernel_find_stage(kernel, load->tensor);
    if (source && tw_schedule_find_stage(draft->schedule, load->tensor->name)->is_inlined) {
      TwVars axes = {0};
      for (int j = 0; j < source->axes.count; j++)
        tw_append(draft->arena, &axes, source->axes.at[j].var);
      add_loads(draft, tw_expr_substitute(draft->arena, source->value, axes, load->args), loads);
      continue;
    }
    bool is_new = true;
    for (int j = 0; is_new && j < loads->count; j++)
      is_new = !tw_expr_equal(loads->at[j], load);
    if (is_new)
      tw_append(draft->arena, loads, load);
  }
}

TwExprs tw_stage_list_loads(const TwCandidateDraft *draft, const TwStage *stage) {
  TwExprs loads = {0};
  add_loads(draft, stage->value, &loads);
  return loads;
}

static bool has_call(const TwCandidateDraft *draft, const char *stage) {
  TwStmts calls =
      tw_stmt_list(draft->arena, tw_schedule_get_nest(draft->schedule)->body, TW_STMT_CALL);
  for (int i = 0; i < calls.count; i++)
    if (g_strcmp0(calls.at[i]->origin.stage, stage) == 0)
      return true;
  return false;
}

TwStageShape tw_find_shape(const TwCandidateDraft *draft, const TwStage *stage) {
  const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, stage->tensor->name);
  g_autoptr(TwInsight) insight =
      tw_insight_new(tw_schedule_get_nest(draft->schedule), draft->sizes);
  TwStageShape shape = {.name = stage->tensor->name,
                        .stage = stage,
                        .loads = tw_stage_list_loads(draft, stage),
                        .depth = 1,
                        .lanes =
                            MAX(draft->machine.vector_bytes / tw_type_size(stage->tensor->type), 1),
                        .is_finished = has_call(draft, stage->tensor->name)};
  for (int axis = 0; axis < tw_stage_count_axes(stage); axis++) {
    const TwLoopInfo *innermost = NULL;
    for (const TwLoopInfo *loop = info->loops.at; loop < info->loops.at + info->loops.count;
         loop++) {
      shape.is_finished |= loop->mark == TW_LOOP_VECTOR || loop->mark == TW_LOOP_UNROLLED;
      if (loop->axes.count > 0 && loop->axes.at[loop->axes.count - 1] == axis)
        innermost = loop;
    }
    const TwLoopInsight *counts =
        innermost ? tw_insight_find_loop(insight, shape.name, innermost->name) : NULL;
    if (!counts || counts->trips < 2 || innermost->mark != TW_LOOP_SERIAL)
      continue;
    TwFreeLoop loop = {tw_arena_strdup(draft->arena, innermost->name),
                       tw_stage_get_axis(stage, axis).var, (int)MIN(counts->trips, 1 << 30)};
    tw_append(draft->arena, innermost->is_reduction ? &shape.reduction : &shape.spatial, loop);
    shape.depth *= innermost->is_reduction ? loop.trips : 1;
  }
  return shape;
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

bool tw_load_is_pointwise(const TwExpr *load, const TwStage *reader) {
  for (int i = 0; i < tw_stage_count_axes(reader); i++)
    if (!tw_expr_uses_var(load, tw_stage_get_axis(reader, i).var))
      return false;
  return tw_stage_count_axes(reader) <= load->args.count;
}
