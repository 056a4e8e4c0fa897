#include "core/advice/states.h"

#include "core/advice/flows.h"
#include "core/analysis/linear.h"
#include "core/intrinsics/view.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"

/* The values that a call gives a state, and the loops around it. */
typedef struct {
  const char *stage;
  const char *state;
  TwExprs values;
  TwStmts loops;
} StateUse;

typedef struct {
  TwArena *arena;
  const TwEquipment *equipment;
  TwStmts loops;
  TW_LIST(StateUse) uses;
} StateWalk;

static const TwExpr *pass_argument(TwArena *arena, const TwCall *call, TwFormalArgument argument) {
  if (argument.kind == TW_ARGUMENT_VALUE) {
    TwVars vars = tw_kernel_list_vars(arena, call->intrinsic->description);
    int index = 0;
    while (vars.at[index] != argument.var)
      index++;
    return index < call->sizes.count ? call->sizes.at[index]
                                     : call->scalars.at[index - call->sizes.count];
  }
  const TwOperand *view = &call->operands.at[argument.operand];
  if (argument.kind == TW_ARGUMENT_STRIDE)
    return tw_linear_normalize(arena, tw_view_get_stride(arena, view, argument.dimension));
  if (argument.kind == TW_ARGUMENT_OFFSET)
    return tw_view_get_offset(arena, view);
  return tw_address(arena, view->buffer,
                    argument.kind == TW_ARGUMENT_BASE ? (TwExprs){0} : view->origin);
}

static void add_use(StateWalk *walk, const TwStmt *stmt, const TwStateSetup *setup) {
  TwArena *arena = walk->arena;
  TwVars vars = {0};
  TwExprs arguments = {0};
  for (int i = 0; i < setup->arguments.count; i++) {
    tw_append(arena, &vars, setup->arguments.at[i].var);
    tw_append(arena, &arguments, pass_argument(arena, &stmt->call, setup->arguments.at[i]));
  }
  StateUse use = {stmt->origin.stage, setup->state, .loops = tw_list_copy(arena, walk->loops)};
  for (int i = 0; i < setup->values.count; i++)
    tw_append(arena, &use.values, tw_expr_substitute(arena, setup->values.at[i], vars, arguments));
  tw_append(arena, &walk->uses, use);
}

static bool enter_stmt(const TwStmt *stmt, void *data) {
  StateWalk *walk = data;
  if (stmt->kind == TW_STMT_FOR)
    tw_append(walk->arena, &walk->loops, stmt);
  if (stmt->kind != TW_STMT_CALL)
    return true;
  const TwIntrinsic *intrinsic = stmt->call.intrinsic;
  for (int i = 0; tw_role_is_own(stmt->origin.role) && i < intrinsic->impls.count; i++) {
    const TwImpl *impl = &intrinsic->impls.at[i];
    bool may_run = tw_strings_contain(walk->equipment->targets, impl->target) ||
                   g_str_equal(impl->target, "generic");
    for (int j = 0; may_run && j < impl->setups.count; j++)
      add_use(walk, stmt, &impl->setups.at[j]);
  }
  return false;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  ((StateWalk *)data)->loops.count -= stmt->kind == TW_STMT_FOR;
}

static int weigh_clash(const StateUse *a, const StateUse *b) {
  if (!g_str_equal(a->state, b->state) || tw_exprs_equal(a->values, b->values))
    return 0;
  int shared = 0;
  while (shared < MIN(a->loops.count, b->loops.count) && a->loops.at[shared] == b->loops.at[shared])
    shared++;
  return 1 + shared * shared;
}

int tw_count_setup_clashes(TwArena *arena, const TwSchedule *schedule, const TwEquipment *equipment,
                           const char *stage) {
  StateWalk walk = {arena, .equipment = equipment};
  tw_stmt_visit(tw_schedule_get_nest(schedule)->body,
                &(TwVisitor){enter_stmt, leave_stmt, .data = &walk});
  int clashes = 0;
  for (int i = 0; i < walk.uses.count; i++)
    for (int j = 0; g_str_equal(walk.uses.at[i].stage, stage) && j < walk.uses.count; j++)
      if (!g_str_equal(walk.uses.at[j].stage, stage))
        clashes += weigh_clash(&walk.uses.at[i], &walk.uses.at[j]);
  return clashes;
}
