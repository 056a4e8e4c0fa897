/* The values of a kernel's inputs at which its own comparisons, clamps and roundings turn. */
#pragma once

#include "core/ir/kernel.h"

typedef struct {
  TwType type; /* of the input */
  long double value;
  bool is_written; /* it comes from a comparison or a clamp in the text, not from a rounding */
} TwThreshold;
typedef TW_LIST(TwThreshold) TwThresholds;

TwThresholds tw_find_thresholds(TwArena *arena, const TwKernel *kernel);
