/* The values at which code that is nearly right goes wrong. */
#pragma once

#include "codegen/runner/literals.h"

typedef TW_LIST(TwValue) TwValues;

/* A list for each type of a kernel's inputs. `period` is a prime that no list is longer than. */
typedef struct {
  TwValues of_type[TW_TYPE_COUNT];
  int period;
} TwEdgeSet;

typedef struct {
  TwEdgeSet corners; /* so few that every pair can be tried: 0, -1, the extremes, NaN, thresholds */
  TwEdgeSet all;     /* also the ends of every narrower type, ties, and the neighbours of each */
} TwEdges;

const TwEdges *tw_edges_new(TwArena *arena, const TwKernel *kernel, TwLiterals literals);
