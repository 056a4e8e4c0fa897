#include "core/intrinsics/select.h"

#include "core/intrinsics/description.h"
#include "core/intrinsics/init.h"
#include "core/intrinsics/view.h"
#include "core/ir/attributes.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"

static const TwImpl *find_impl(const TwIntrinsic *intrinsic, TwStrings targets, TwCallMode mode) {
  for (int t = 0; t <= targets.count; t++) {
    const char *target = t < targets.count ? targets.at[t] : "generic";
    for (int i = 0; i < intrinsic->impls.count; i++) {
      const TwImpl *impl = &intrinsic->impls.at[i];
      bool can_run = impl->update || (mode == TW_CALL_BODY && impl->body);
      if (can_run && strcmp(impl->target, target) == 0)
        return impl;
    }
  }
  return NULL;
}

/* Turns a call's description into loops over the call's own buffers. */
typedef struct {
  TwArena *arena;
  const TwStmt *stmt;
  const TwStage *stage;
  TwVars vars;
  TwExprs values;
  TwExprs axes; /* the loops' variables */
} Expansion;

static const TwExpr *redirect_load(const TwExpr *expr, void *data) {
  const Expansion *expansion = data;
  const TwCall *call = &expansion->stmt->call;
  for (int i = 0; expr->op == TW_OP_LOAD && i < call->operands.count; i++) {
    const TwOperand *view = &call->operands.at[i];
    if (view->formal == expr->tensor)
      return tw_load(expansion->arena, view->buffer,
                     tw_view_locate(expansion->arena, view, expr->args));
  }
  return expr;
}

static const TwExpr *expand(Expansion *expansion, const TwExpr *expr) {
  expr = tw_expr_substitute(expansion->arena, expr, expansion->vars, expansion->values);
  return tw_expr_rewrite(
      expr, &(TwRewriter){expansion->arena, .after_expr = redirect_load, .data = expansion});
}

static Expansion start_expansion(TwArena *arena, const TwStmt *stmt) {
  const TwCall *call = &stmt->call;
  const TwKernel *description = call->intrinsic->description;
  Expansion expansion = {.arena = arena,
                         .stmt = stmt,
                         .stage = tw_intrinsic_get_stage(call->intrinsic),
                         .vars = tw_kernel_list_vars(arena, description),
                         .values = tw_list_copy(arena, call->sizes)};
  expansion.vars = tw_list_copy(arena, expansion.vars);
  expansion.vars.count = call->sizes.count + call->scalars.count;
  for (int i = 0; i < call->scalars.count; i++)
    tw_append(arena, &expansion.values, call->scalars.at[i]);
  for (int i = 0; i < tw_stage_count_axes(expansion.stage); i++) {
    const TwVar *axis = tw_stage_get_axis(expansion.stage, i).var;
    tw_append(arena, &expansion.axes, tw_var(arena, tw_var_new(arena, axis->name, TW_INDEX)));
    tw_append(arena, &expansion.vars, axis);
    tw_append(arena, &expansion.values, expansion.axes.at[i]);
  }
  return expansion;
}

static const TwStmt *build_loops(TwArena *arena, const TwStmt *stmt, bool clears) {
  Expansion expansion = start_expansion(arena, stmt);
  const TwStage *stage = expansion.stage;
  TwOrigin origin = stmt->origin;
  origin.role = clears && origin.role != TW_ROLE_FILL ? TW_ROLE_INIT : origin.role;
  origin.loop = NULL;

  const TwOperand *output = tw_call_get_output(&stmt->call);
  TwExprs indices =
      tw_view_locate(arena, output, (TwExprs){.at = expansion.axes.at, .count = stage->axes.count});
  TwType type = stage->tensor->type;
  const TwExpr *value = clears ? tw_const(arena, type, tw_reducer_identity(stage->reducer, type))
                               : expand(&expansion, stage->value);
  if (!clears && stage->reduction_axes.count > 0)
    value = tw_binary(arena, stage->reducer, tw_load(arena, output->buffer, indices), value);

  const TwStmt *nest = tw_store(arena, origin, output->buffer, indices, value, NULL);
  for (int i = (clears ? stage->axes.count : expansion.axes.count) - 1; i >= 0; i--) {
    TwFor loop = {expansion.axes.at[i]->var, tw_int(arena, 0),
                  expand(&expansion, tw_stage_get_axis(stage, i).extent),
                  .is_reduction = i >= stage->axes.count};
    nest = tw_for(arena, origin, loop, nest);
  }
  return nest;
}

typedef struct {
  TwArena *arena;
  TwFunc *func;
  TwStrings targets;
  bool is_for_devices; /* other calls stay abstract */
} Selection;

static void add_table(Selection *selection, const TwTensor *table) {
  if (!tw_func_takes_tensor(selection->func, table))
    tw_tensors_add(selection->arena, &selection->func->constants, table);
}

static void note_loops(Selection *selection, const TwIntrinsic *intrinsic) {
  const char *target = selection->targets.count ? selection->targets.at[0] : "generic";
  const char *note = tw_arena_printf(
      selection->arena,
      find_impl(intrinsic, selection->targets, TW_CALL_BODY)
          ? _("%s has no `update` for the target %s, so its description runs as loops")
          : _("%s has no impl for the target %s, so its description runs as loops"),
      intrinsic->description->name, target);
  if (!tw_strings_contain(selection->func->notes, note))
    tw_append(selection->arena, &selection->func->notes, note);
}

static const TwStmt *select_as_loops(Selection *selection, const TwStmt *stmt) {
  TwArena *arena = selection->arena;
  const TwStage *stage = tw_intrinsic_get_stage(stmt->call.intrinsic);
  if (stmt->call.mode == TW_CALL_INIT)
    return build_loops(arena, stmt, true);
  note_loops(selection, stmt->call.intrinsic);
  TwExprs loads = tw_expr_list_loads(arena, stage->value);
  for (int i = 0; i < loads.count; i++)
    if (loads.at[i]->tensor->kind == TW_TENSOR_CONSTANT)
      add_table(selection, loads.at[i]->tensor);
  bool clears = stmt->call.mode == TW_CALL_BODY && stage->reduction_axes.count > 0;
  return tw_sequence(arena, clears ? build_loops(arena, stmt, true) : NULL,
                     build_loops(arena, stmt, false));
}

static const TwStmt *call_impl(TwArena *arena, const TwStmt *stmt, const TwImpl *impl,
                               TwCallMode mode) {
  TwCall call = stmt->call;
  call.impl = impl;
  call.mode = mode;
  call.when = NULL;
  if (mode == TW_CALL_INIT && tw_init_stands_alone(call.intrinsic, impl)) {
    call.operands.at += call.operands.count - 1;
    call.operands.count = 1;
    call.operands.room = NULL;
    call.scalars = (TwExprs){0};
  }
  return tw_call(arena, stmt->origin, call, NULL);
}

static const TwStmt *select_impl(Selection *selection, const TwStmt *stmt, const TwImpl *impl) {
  TwArena *arena = selection->arena;
  if (stmt->call.mode == TW_CALL_INIT && !tw_init_stands_alone(stmt->call.intrinsic, impl))
    return build_loops(arena, stmt, true);
  TwTensors tables = stmt->call.intrinsic->description->constants;
  for (int i = 0; i < tables.count; i++)
    add_table(selection, tables.at[i]);
  if (stmt->call.mode != TW_CALL_BODY || impl->body)
    return call_impl(arena, stmt, impl, stmt->call.mode);
  const TwStmt *clear =
      impl->init ? call_impl(arena, stmt, impl, TW_CALL_INIT) : build_loops(arena, stmt, true);
  return tw_sequence(arena, clear, call_impl(arena, stmt, impl, TW_CALL_UPDATE));
}

static bool drives_device(const Selection *selection, const TwStmt *stmt) {
  const TwImpl *impl = find_impl(stmt->call.intrinsic, selection->targets, stmt->call.mode);
  if (impl && (impl->queue || impl->setups.count > 0))
    return true;
  TwStmts inner = tw_stmt_list(selection->arena, stmt->call.when ? stmt->body : NULL, TW_STMT_CALL);
  for (int i = 0; i < inner.count; i++)
    if (drives_device(selection, inner.at[i]))
      return true;
  return false;
}

static const TwStmt *select_call(const TwStmt *stmt, void *data) {
  Selection *selection = data;
  if (stmt->kind != TW_STMT_CALL || stmt->call.impl)
    return NULL;
  if (selection->is_for_devices && !drives_device(selection, stmt))
    return stmt;
  const TwImpl *impl = find_impl(stmt->call.intrinsic, selection->targets, stmt->call.mode);
  const TwStmt *chosen =
      impl ? select_impl(selection, stmt, impl) : select_as_loops(selection, stmt);
  if (!stmt->call.when)
    return chosen;
  TwRewriter rewriter = {selection->arena, select_call, .data = selection};
  return tw_if(selection->arena, stmt->origin, stmt->call.when, chosen,
               tw_stmt_rewrite(stmt->body, &rewriter));
}

static const TwFunc *select_calls(TwArena *arena, const TwFunc *func, TwStrings targets,
                                  bool is_for_devices) {
  Selection selection = {arena, tw_func_copy(arena, func), targets, is_for_devices};
  selection.func->body =
      tw_stmt_rewrite(func->body, &(TwRewriter){arena, select_call, .data = &selection});
  return selection.func;
}

const TwFunc *tw_select_intrinsics(TwArena *arena, const TwFunc *func, TwStrings targets) {
  return select_calls(arena, func, targets, false);
}

const TwFunc *tw_select_device_calls(TwArena *arena, const TwFunc *func, TwStrings targets) {
  const TwFunc *selected = select_calls(arena, func, targets, true);
  return selected->body == func->body ? func : selected;
}

TwStrings tw_list_impl_targets(TwArena *arena, const TwTarget *target) {
  TwStrings targets = {0};
  tw_append(arena, &targets, tw_arena_strdup(arena, target->name));
  for (const char *const *name = target->includes; *name; name++)
    tw_append(arena, &targets, *name);
  return targets;
}
