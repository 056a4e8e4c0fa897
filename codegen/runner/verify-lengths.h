/* The sizes at which an intrinsic is tested by itself. All keep to its assumptions. */
#pragma once

#include "codegen/runner/literals.h"
#include "codegen/runner/sizes.h"

typedef struct {
  TwSizeSets each;     /* every short length of each size, since masks go wrong at any */
  TwSizeSets combined; /* every combination of the bounded sizes, and of the shortest lengths */
  TwSizeSets longer;   /* around the powers of two, and the numbers in the C, up to a million */
  TwSizeSets typical;  /* a few that between them take each path: whole tiles, tails, tiny ones */
} TwLengths;

/* `effort` 1 gives the usual number. */
TwLengths tw_list_lengths(TwArena *arena, const TwKernel *description, TwLiterals literals,
                          double effort);
