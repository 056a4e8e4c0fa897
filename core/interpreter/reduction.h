/* The values that a reduction may have, whatever the order and grouping of its terms. */
#pragma once

#include "core/interpreter/ranking.h"

typedef struct {
  TwOp reducer;
  TwType type;
  TwReference in_order; /* for sums and products of floats, only its value */
  TwReference any_term; /* for the largest or smallest float */
  int64_t terms;        /* that may cause a rounding */
  long double low;      /* the unrounded result is between these */
  long double high;
  /* No partial result goes beyond these. For a sum: the positive terms, and the negative ones. For
   * a product, in magnitude: the factors above 1, and those below. */
  long double above;
  long double below;
  int lowest_bit; /* sums: every term is a multiple of 2 to this power */
  bool may_be_nan;
  bool must_be_nan;
  TwRanking ranking; /* all that argmax and argmin use. The caller starts it, and adds to it. */
} TwReduction;

TwReduction tw_reduction_start(TwOp reducer, TwType type);
void tw_reduction_add(TwReduction *reduction, const TwReference *term);
TwReference tw_reduction_finish(const TwReduction *reduction);
