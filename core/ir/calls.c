#include "core/ir/calls.h"

#include "core/ir/walk.h"

static int count_absent(const TwCall *call) {
  return call->intrinsic->demands.count - call->operands.count;
}

const TwOperand *tw_call_get_output(const TwCall *call) {
  return &call->operands.at[call->operands.count - 1];
}

const TwOperand *tw_call_find_operand(const TwCall *call, int position) {
  int index = position - count_absent(call);
  return index >= 0 ? &call->operands.at[index] : NULL;
}

const TwDemand *tw_call_get_demand(const TwCall *call, int index) {
  return &call->intrinsic->demands.at[index + count_absent(call)];
}

bool tw_intrinsic_output_uses(const TwIntrinsic *intrinsic, const TwVar *var) {
  return tw_exprs_use_var(intrinsic->description->outputs.at[0]->shape, var);
}

bool tw_call_needs_setup(const TwCall *call, const TwStateSetup *setup) {
  for (int i = 0; call->mode == TW_CALL_INIT && i < setup->arguments.count; i++) {
    const TwFormalArgument *argument = &setup->arguments.at[i];
    if (argument->kind == TW_ARGUMENT_VALUE
            ? !tw_intrinsic_output_uses(call->intrinsic, argument->var)
            : argument->operand != call->intrinsic->demands.count - 1)
      return false;
  }
  return true;
}

bool tw_stmt_drives_device(const TwStmt *stmt) {
  return stmt->kind == TW_STMT_SETUP || stmt->kind == TW_STMT_WAIT ||
         (stmt->kind == TW_STMT_CALL && stmt->call.impl && stmt->call.impl->queue);
}
