/* The scopes in which the body of a `fn` and its arguments are typed and built. */
#pragma once

#include "core/language/functions.h"
#include "core/language/indices.h"

/* What a parameter stands for in one call. */
struct TwArgumentValue {
  const TwSyntaxNode *node;
  TwKernelScope caller;
  TwParamUse use;
  const TwSyntaxNode *uses[TW_SYMBOL_KIND_COUNT]; /* what tw_find_use gave, */
  guint known_uses;                               /* for the kinds that have a bit here */
  /* Once it is built: */
  TwPart part;
  TwType type;
  const TwExpr *condition; /* under which `part` is right, */
  const TwExpr *last_axis; /* and inside which axis; either may be NULL */
};

/* The tensor that an argument names as a whole, or NULL. */
const TwSymbol *tw_find_passed_tensor(const TwKernelScope *scope, const TwSyntaxNode *argument);
/* Gives a CALL node a body of its own, since a node can take only one type. */
bool tw_instantiate_call(const TwKernelScope *scope, TwSyntaxNode *call);
/* The scope of the call's body. */
TwKernelScope tw_enter_call(const TwKernelScope *scope, const TwSyntaxNode *call);
/* `scope` with `symbols` in force in place of its own. It stays inside its axes. */
TwKernelScope tw_switch_symbols(const TwKernelScope *scope, const TwSymbol *symbols);
/* A name for a new axis that none of those around it has. */
const char *tw_name_axis(const TwKernelScope *scope, const char *name);

/* Whether the part that was built last serves a use in `scope`. */
bool tw_argument_is_built(const TwArgumentValue *argument, const TwKernelScope *scope, TwType type);
/* The scope in which to build it for a use in `scope`. */
TwKernelScope tw_enter_argument(TwArgumentValue *argument, const TwKernelScope *scope, TwType type);
