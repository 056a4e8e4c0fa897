/* What passes share: rewriting with the facts in scope, and small questions. */
#pragma once

#include "core/analysis/facts.h"

typedef const TwStmt *(*TwScopedRewrite)(TwFacts *facts, const TwStmt *stmt, void *data);

/* Rewrites each statement directly inside `stmt`, with what holds there among the facts. */
const TwStmt *tw_rewrite_children(TwFacts *facts, const TwStmt *stmt, TwScopedRewrite rewrite,
                                  void *data);

/* What must hold for SELECT, AND or OR to evaluate its operand number `index`; NULL if it always
 * does, as any other operation does. */
const TwExpr *tw_operand_get_guard(TwArena *arena, const TwExpr *expr, int index);

/* Whether the facts know all its variables. */
bool tw_is_in_scope(const TwFacts *facts, const TwExpr *expr);
/* Such a buffer stays in registers only if each version of the code around it has its own copy. */
bool tw_fits_registers(const TwTensor *buffer);

/* `Stage.loop`, for messages. */
const char *tw_loop_get_name(TwArena *arena, const TwStmt *loop);
const TwStmt *tw_loop_make_serial(TwArena *arena, const TwStmt *loop);
