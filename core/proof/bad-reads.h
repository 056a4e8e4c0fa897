/* Examples of reads that leave their tensors, each found by evaluating the read. */
#pragma once

#include "core/proof/loads.h"

typedef struct {
  TwBindings point;    /* the sizes, then the stage's axes */
  TwStrings data;      /* "A[0] = nan", for each input element and scalar that it takes */
  const char *element; /* "3, -1" */
  bool has_nan;
} TwBadRead;

/* Tries first the sizes and the iteration in `guess`, and prefers data without
 * NaN. False means only that it found none. */
bool tw_find_bad_read(TwArena *arena, const TwKernel *kernel, const TwStage *stage,
                      TwGuardedLoad load, TwBindings guess, TwBadRead *found);
