/* Reductions such as a histogram, in which a term counts for few of the elements. */
#pragma once

#include "core/ir/kernel.h"

/* The term changes no element but those at which this axis equals `index`. */
typedef struct {
  int axis;
  const TwExpr *index; /* free of the axes of all keys */
} TwBinKey;
typedef TW_LIST(TwBinKey) TwBinKeys;

/* Those that the form of the term shows, where the stage has this shape. */
TwBinKeys tw_find_bin_keys(TwArena *arena, const TwStage *stage, const int64_t *shape);
/* The elements among which each term chooses one, and so by how much scatter cuts the work. */
double tw_stage_count_bins(const TwStage *stage, TwBindings sizes);
