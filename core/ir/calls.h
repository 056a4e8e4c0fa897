/* The operands of a call. A TW_CALL_INIT may run where the inputs do not exist yet. It then has no
 * operand but its output, and no scalars, and the sizes that the output lacks mean nothing. */
#pragma once

#include "core/ir/stmt.h"

const TwOperand *tw_call_get_output(const TwCall *call);
/* The one that goes with the intrinsic's demand at `position`; NULL if the call lacks it. */
const TwOperand *tw_call_find_operand(const TwCall *call, int position);
/* The reverse: the demand on the operand at `index` in the call's list. */
const TwDemand *tw_call_get_demand(const TwCall *call, int index);
/* Whether the shape of the intrinsic's output uses a variable of its description. */
bool tw_intrinsic_output_uses(const TwIntrinsic *intrinsic, const TwVar *var);
/* A call needs each setup of its impl, but an init only those that tell of its output alone. */
bool tw_call_needs_setup(const TwCall *call, const TwStateSetup *setup);

/* Whether it is a setup, a wait, or a call that only starts its work. Such a statement acts on what
 * the IR does not show, so a pass neither skips it nor moves an access across it. */
bool tw_stmt_drives_device(const TwStmt *stmt);
