#include "core/passes/backend/lets.h"

#include "core/passes/backend/backend.h"

const TwFunc *tw_introduce_lets(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                GError **error) {
  const TwStmt *body = tw_share_subexpressions(arena, tw_hoist_invariants(arena, func->body));
  return tw_func_with_body(arena, func, body);
}
