/* A bend is a choice or a division in an index. Each costs isl a variable or doubles its cases, so
 * their count says how dear questions about the index will be. */
#pragma once

#include "core/ir/expr.h"

int tw_count_bends(const TwExpr *expr);
/* An upper or lower bound with at most `most` bends, that is no tighter than `bound`; or NULL. */
const TwExpr *tw_straighten_bound(TwArena *arena, const TwExpr *bound, bool upper, int most);
