/* What a call of an intrinsic does, according to its description. */
#pragma once

#include "core/ir/stmt.h"

/* The description as loops over the call's operands. Its spatial loops are marked parallel, because
 * the C text may take them in any order. */
const TwStmt *tw_call_describe(TwArena *arena, const TwStmt *stmt);
/* An expression of the description, with the call's arguments and buffers in it. */
const TwExpr *tw_call_translate(TwArena *arena, const TwCall *call, const TwExpr *expr);
/* What the description demands of the call's sizes. */
const TwExpr *tw_call_get_precondition(TwArena *arena, const TwCall *call);
/* What is evaluated before the call, whether or not the description uses it. */
TwExprs tw_call_list_arguments(TwArena *arena, const TwCall *call);
/* Whether what the intrinsic assumes of its data follows from the kernel. */
bool tw_call_has_assumed_data(TwArena *arena, const TwKernel *kernel, const TwCall *call);
