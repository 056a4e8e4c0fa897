/* Restates conditions with affine arithmetic alone, so that they hold wherever they did, and
 * perhaps elsewhere. Each part that is not affine becomes a variable, of which axioms say what is
 * known. */
#pragma once

#include "core/analysis/facts.h"

typedef struct {
  const TwExpr *meaning;
  const TwVar *var;
} TwRelaxedPart;

/* value = count * unit */
typedef struct {
  const TwExpr *value, *count, *unit;
} TwMultiple;

/* Set the first two, and leave the rest zero. */
typedef struct {
  TwFacts *facts;
  TwBindings fixed; /* variables that are replaced with these values */
  bool has_data;    /* some part depends on data */
  bool has_product; /* some part is a product or a quotient of variables, or too intricate */
  TW_LIST(TwRelaxedPart) parts;
  TW_LIST(TwMultiple) multiples;
  TwExprs axioms; /* of the condition at hand */
} TwRelaxation;

/* The condition, with the axioms of its parts. `*is_exact` is cleared if it has any parts. */
const TwExpr *tw_relax(TwRelaxation *relaxation, const TwExpr *condition, bool *is_exact);
/* That the multiples of one unit which have been met are in the order of their counts; or NULL. */
const TwExpr *tw_relaxation_order_multiples(const TwRelaxation *relaxation);
TwVars tw_relaxation_list_vars(const TwRelaxation *relaxation);
