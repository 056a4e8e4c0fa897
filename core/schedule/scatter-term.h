/* Restates the term of a reduction so that it names the one element that it counts for. */
#pragma once

#include "core/lowering/plan.h"

typedef enum {
  TW_SCATTER_FITS,
  TW_SCATTER_NO_EQUALITY,
  TW_SCATTER_NARROW_CAST,  /* `culprit` wraps the axis, so several elements may match */
  TW_SCATTER_GUARDED_READ, /* `culprit`, in the index, is safe only under a test of the axis */
} TwScatterFit;

typedef struct {
  TwScatterFit fit;
  /* select(INDEX == a, select(INDEX == b, VALUE, identity), identity), for the axes a and b. An
   * index is free of its own axis and of those further in. */
  const TwExpr *value;
  TwInts order; /* the dimensions, in the order of those selects */
  const TwExpr *culprit;
  TwTensors stored; /* stages whose definitions might show an equality, were they inlined */
} TwScatterTerm;

/* `dimensions` are those of `definition` that are to be scattered. */
TwScatterTerm tw_restate_for_scatter(const TwPlan *plan, const TwStage *definition,
                                     TwInts dimensions);
