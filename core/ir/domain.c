#include "core/ir/domain.h"

#include "core/ir/walk.h"

bool tw_extent_is_endless(const TwExpr *extent) {
  return extent && extent->op == TW_OP_CONST && extent->value.i >= INT64_C(1) << 24;
}

const TwExpr *tw_axis_get_position(TwArena *arena, TwAxis axis) {
  const TwExpr *var = tw_var(arena, axis.var);
  if (!axis.origin)
    return var;
  return axis.origin->type == TW_INDEX
             ? tw_add(arena, axis.origin, var)
             : tw_binary(arena, TW_OP_ADD, axis.origin, tw_cast(arena, axis.origin->type, var));
}

bool tw_uses_data_end(const TwExpr *expr) {
  for (int i = 0; expr && i < expr->args.count; i++)
    if (tw_uses_data_end(expr->args.at[i]))
      return true;
  return expr && expr->op == TW_OP_VAR && expr->var->is_data_end;
}

const TwExpr *tw_stage_write_out_ends(TwArena *arena, const TwStage *stage, const TwExpr *expr) {
  for (int i = 0; i < stage->data_ends.count; i++)
    expr = tw_expr_replace(arena, expr, stage->data_ends.at[i].var, stage->data_ends.at[i].value);
  return expr;
}

const TwExpr *tw_stage_get_term(TwArena *arena, const TwStage *stage) {
  if (stage->conditions.count == 0)
    return stage->value;
  TwType type = stage->value->type;
  return tw_select(arena,
                   tw_stage_write_out_ends(arena, stage, tw_and_all(arena, stage->conditions)),
                   stage->value, tw_const(arena, type, tw_reducer_identity(stage->reducer, type)));
}

const TwStage *tw_stage_to_box(TwArena *arena, const TwStage *stage) {
  if (stage->conditions.count == 0)
    return stage;
  TwStage *box = tw_clone(arena, TwStage, stage);
  box->value = tw_stage_get_term(arena, stage);
  box->conditions = (TwExprs){0};
  box->data_ends = (TwDataEnds){0};
  tw_stage_collect_bounds(arena, box);
  return box;
}

TwExprs tw_stage_list_loads(TwArena *arena, const TwStage *stage) {
  return tw_expr_list_loads(arena, tw_stage_get_term(arena, stage));
}

bool tw_stage_uses_var(const TwStage *stage, const TwVar *var) {
  for (int i = 0; i < stage->data_ends.count; i++)
    if (tw_expr_uses_var(stage->data_ends.at[i].value, var))
      return true;
  for (int i = 0; i < stage->reduction_axes.count; i++)
    if (tw_expr_uses_var(stage->reduction_axes.at[i].origin, var))
      return true;
  return tw_expr_uses_var(stage->value, var) || tw_exprs_use_var(stage->conditions, var);
}

TwDataEnds tw_data_ends_substitute(TwArena *arena, TwDataEnds ends, TwVars vars, TwExprs values) {
  ends = tw_list_copy(arena, ends);
  for (int i = 0; i < ends.count; i++)
    ends.at[i].value = tw_expr_substitute(arena, ends.at[i].value, vars, values);
  return ends;
}

void tw_stage_substitute(TwArena *arena, TwStage *stage, TwVars vars, TwExprs values) {
  stage->value = tw_expr_substitute(arena, stage->value, vars, values);
  stage->data_ends = tw_data_ends_substitute(arena, stage->data_ends, vars, values);
  stage->conditions = tw_list_copy(arena, stage->conditions);
  for (int i = 0; i < stage->conditions.count; i++)
    stage->conditions.at[i] = tw_expr_substitute(arena, stage->conditions.at[i], vars, values);
  tw_stage_collect_bounds(arena, stage);
  for (int i = 0; i < stage->reduction_axes.count; i++) {
    TwAxis *axis = &stage->reduction_axes.at[i];
    axis->origin = tw_expr_substitute(arena, axis->origin, vars, values);
  }
}

void tw_stage_collect_bounds(TwArena *arena, TwStage *stage) {
  stage->reduction_axes = tw_list_copy(arena, stage->reduction_axes);
  for (int i = 0; i < stage->reduction_axes.count; i++) {
    TwAxis *axis = &stage->reduction_axes.at[i];
    axis->low = axis->high = NULL;
    for (int j = 0; j < stage->conditions.count; j++) {
      const TwExpr *condition = stage->conditions.at[j];
      bool is_low = condition->op == TW_OP_LE;
      const TwExpr *bounded = condition->args.at[is_low];
      if (bounded->op != TW_OP_VAR || bounded->var != axis->var)
        continue;
      const TwExpr *bound = tw_stage_write_out_ends(arena, stage, condition->args.at[!is_low]);
      const TwExpr **end = is_low ? &axis->low : &axis->high;
      *end = *end ? (is_low ? tw_max : tw_min)(arena, *end, bound) : bound;
    }
  }
}

const TwStage *tw_data_end_to_stage(TwArena *arena, const TwStage *stage, TwDataEnd end) {
  TwTensor *tensor = tw_new(arena, TwTensor);
  *tensor = (TwTensor){stage->tensor->name, TW_TENSOR_SCRATCH, .type = TW_INDEX};
  TwStage result = {tensor, .value = end.value, .where = stage->where};
  TwAxes lists[] = {stage->axes, stage->reduction_axes};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
    for (int j = 0; j < lists[i].count; j++) {
      TwAxis axis = lists[i].at[j];
      if (!tw_expr_uses_var(end.value, axis.var))
        continue;
      tw_append(arena, &result.axes, (TwAxis){axis.var, .extent = axis.extent});
      tw_append(arena, &tensor->shape, axis.extent);
    }
  }
  return tw_clone(arena, TwStage, &result);
}

/* The last load of a value is the outermost. */
static const TwExpr *find_start(TwArena *arena, TwDataEnd end) {
  TwExprs loads = end.var->starts_row ? tw_expr_list_loads(arena, end.value) : (TwExprs){0};
  const TwExpr *load = loads.count > 0 ? loads.at[loads.count - 1] : NULL;
  return load && load->args.count > 0 ? load : NULL;
}

const TwExpr *tw_data_end_count_rows(TwArena *arena, TwDataEnd end) {
  const TwExpr *load = find_start(arena, end);
  TwExprs shape = load ? tw_tensor_held(load->tensor)->shape : (TwExprs){0};
  return shape.count > 0 ? tw_offset(arena, shape.at[shape.count - 1], -1) : NULL;
}

const TwExpr *tw_let_guess_value(TwArena *arena, const TwStmt *let) {
  TwDataEnd end = {let->let.var, let->let.value};
  const TwExpr *rows = tw_data_end_count_rows(arena, end);
  if (!rows)
    return end.var->typical ? end.var->typical : end.value;
  const TwExpr *load = find_start(arena, end), *row = load->args.at[load->args.count - 1];
  /* An index that is data itself stands for the first row. */
  TwExprs data = tw_expr_list_loads(arena, row);
  if (data.count > 0)
    row = tw_int(arena, row->op != TW_OP_CAST || row->args.at[0]->op != TW_OP_LOAD);
  return tw_binary(arena, TW_OP_DIV, tw_mul(arena, row, end.var->typical),
                   tw_max(arena, rows, tw_int(arena, 1)));
}

TwBindings tw_stage_show_point(TwArena *arena, const TwStage *stage, TwBindings point) {
  TwBindings shown = {0};
  for (int i = 0; i < point.count; i++) {
    TwBinding binding = point.at[i];
    bool is_known = true;
    for (int j = 0; j < stage->reduction_axes.count; j++)
      if (stage->reduction_axes.at[j].var == binding.var)
        is_known = tw_expr_evaluate(tw_axis_get_position(arena, stage->reduction_axes.at[j]), point,
                                    &binding.value);
    if (is_known)
      tw_append(arena, &shown, binding);
  }
  return shown;
}
