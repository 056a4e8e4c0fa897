#include "core/language/spending.h"

#include "core/interpreter/array.h"
#include "core/ir/walk.h"
#include "core/language/limits.h"

TwKernelScope tw_start_expression(const TwKernelScope *scope) {
  TwKernelScope inner = *scope;
  if (inner.depth == 0)
    inner.node_limit = scope->checker->nodes + TW_MAX_STAGE_NODES;
  return inner;
}

bool tw_spend_nodes(const TwKernelScope *scope, const TwToken *token, int count) {
  scope->checker->nodes += count;
  if (scope->checker->nodes > TW_MAX_PROGRAM_NODES)
    return TW_REFUSE_LIMIT(scope, token, _("the file has more than the limit of %d operations."),
                           TW_MAX_PROGRAM_NODES);
  if (scope->checker->nodes > scope->node_limit || scope->depth > TW_MAX_NESTING + 1)
    return TW_REFUSE_LIMIT(scope, token,
                           _("this expression has more than the limit of %d operations. Move a "
                             "part of it to a stage of its own."),
                           TW_MAX_STAGE_NODES);
  return true;
}

bool tw_spend_on_copy(const TwKernelScope *scope, const TwToken *token, const TwExpr *expr) {
  return tw_spend_nodes(scope, token, tw_expr_count_nodes(expr, TW_MAX_STAGE_NODES));
}

bool tw_check_rank(const TwKernelScope *scope, const TwToken *token, int rank) {
  return rank <= TW_MAX_RANK ||
         TW_REFUSE_LIMIT(scope, token, _("this has more than the limit of %d axes."), TW_MAX_RANK);
}
