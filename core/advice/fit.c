#include "core/advice/advice.h"

#include "core/ir/walk.h"

static bool find_short_tile(const TwStmt *stmt, void *data) {
  bool *has_short_tiles = data;
  if (stmt->kind == TW_STMT_IF ||
      (stmt->kind == TW_STMT_FOR && stmt->loop.bound > 1 && !tw_expr_is_int(stmt->loop.end, NULL)))
    *has_short_tiles = true;
  return true;
}

TwFit tw_call_get_fit(const TwStmt *call) {
  bool has_short_tiles = false;
  if (call->body)
    tw_stmt_visit(call->body, &(TwVisitor){find_short_tile, .data = &has_short_tiles});
  if (has_short_tiles && call->call.when)
    return TW_FIT_FULL_TILES;
  const TwClaim *claim = call->call.claim;
  if (claim && (claim->live || claim->live_point))
    return TW_FIT_PADDED;
  return has_short_tiles ? TW_FIT_TRUE_LENGTH : TW_FIT_EXACT;
}

const char *tw_fit_describe(TwFit fit) {
  switch (fit) {
  case TW_FIT_EXACT: return _("every tile is full");
  case TW_FIT_TRUE_LENGTH: return _("also does the last, shorter tile");
  case TW_FIT_FULL_TILES: return _("plain loops do the last, shorter tile");
  case TW_FIT_PADDED: return _("the last tile is padded to full size");
  }
  return NULL;
}
