/* The `fn`s of a file and its imports, as far as they can be judged without a call. */
#pragma once

#include "core/language/scope.h"

typedef struct {
  int uses;     /* in the body's text */
  bool is_sure; /* the body evaluates it, whatever its tests decide */
} TwParamUse;

struct TwFunction {
  const TwFunctionSyntax *syntax;
  TwParamUse *params;
  TwStrings names; /* in its body, that are no parameters */
  TW_LIST(TwFunction *) callees;
  int size; /* of its body with those of its calls, in nodes; 0 until it is known */
  int height;
  bool is_open;       /* its body is being surveyed */
  bool has_constants; /* those that it names are defined */
};

/* Sets checker->functions. Refuses one that calls itself, directly or not. */
bool tw_declare_functions(TwChecker *checker, TwFunctionSyntaxes functions);
/* Once the constants are defined: refuses a name that a body cannot see. */
bool tw_check_functions(TwChecker *checker, TwFunctionSyntaxes functions);
/* What a CALL node calls. Refuses a wrong number of arguments. */
TwFunction *tw_find_callee(const TwKernelScope *scope, const TwSyntaxNode *call);
