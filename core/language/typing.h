/* The rules of types. */
#pragma once

#include "core/language/scope.h"

/* Resolves the names under `node`, and sets each node's `typing`. */
bool tw_infer_type(const TwKernelScope *scope, TwSyntaxNode *node);
/* The type that both operands of a binary operation have. */
TwTyping tw_find_shared_typing(const TwSyntaxNode *a, const TwSyntaxNode *b);
/* The type of an expression where it meets `wanted`. */
TwType tw_settle_type(TwTyping typing, TwType wanted);
/* Refuses an expression that cannot have the type `wanted`. */
bool tw_require_type(const TwKernelScope *scope, const TwSyntaxNode *node, TwType wanted);
/* Refuses an operation or a reduction that is not defined for operands of `type`. */
bool tw_check_operation(const TwKernelScope *scope, const TwSyntaxNode *node, TwType type);
/* Refuses a literal that does not fit `type`. */
bool tw_read_literal(const TwKernelScope *scope, const TwSyntaxNode *node, TwType type,
                     TwValue *value);
/* The type whose bits a bitcast takes. A literal gets the one of the right width. */
TwType tw_find_bitcast_source(const TwSyntaxNode *node);
