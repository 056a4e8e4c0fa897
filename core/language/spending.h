/* Holds expressions to the limits of limits.h while they are built. */
#pragma once

#include "core/language/scope.h"

/* An expression that is inside no other gets a limit of its own. */
TwKernelScope tw_start_expression(const TwKernelScope *scope);
bool tw_spend_nodes(const TwKernelScope *scope, const TwToken *token, int count);
/* For an expression that is repeated without being built again. */
bool tw_spend_on_copy(const TwKernelScope *scope, const TwToken *token, const TwExpr *expr);
bool tw_check_rank(const TwKernelScope *scope, const TwToken *token, int rank);
