/* Index expressions in a form that is quick to evaluate millions of times. */
#pragma once

#include "core/ir/expr.h"

typedef struct TwFormula TwFormula;

/* The values of variables, which formulas read. It lives in `arena`, as they do. */
typedef struct {
  TwArena *arena;
  GHashTable *cells;
} TwVariables;

TwVariables tw_variables_new(TwArena *arena);
/* Where the value of `var` is kept; it is 0 at first. */
int64_t *tw_variables_get_cell(TwVariables variables, const TwVar *var);

/* There are no data, so a load gives a number from 0 that looks random, and depends only on its
 * indices. */
const TwFormula *tw_formula_new(TwVariables variables, const TwExpr *expr);
int64_t tw_formula_evaluate(const TwFormula *formula);
