/* Places the boxes of a directed graph from left to right, with Graphviz. */
#pragma once

#include "canvas/scene/scene.h"

typedef struct {
  int from, to;
  bool is_returning; /* it closes a cycle, and so runs against the flow */
} TwLink;

typedef struct {
  TW_LIST(TwSize) boxes;
  TW_LIST(TwLink) links; /* with no cycle, but for those that return */
  int row_gap;           /* 0 for the usual one */
  int max_width; /* 0, or the width to fit, by putting boxes that follow each other in one column */
} TwDiagram;

typedef struct {
  TwArena *arena;
  TwRect *boxes;
  TwPoints *curves; /* for each link, as in a TwItem */
  TwSize size;
} TwPlacement;

/* Remembers its answers, since most steps leave the graph alone. One thread uses a placer. */
typedef struct TwPlacer TwPlacer;

TwPlacer *tw_placer_new(void);
void tw_placer_free(TwPlacer *placer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwPlacer, tw_placer_free)

/* How wide it would be with a column for each box of its longest path. Graphviz is not run. */
double tw_diagram_estimate_width(const TwDiagram *diagram, int gap);

/* The result lives as long as `keeper`. `gap` is the room between columns. */
const TwPlacement *tw_placer_place(TwPlacer *placer, TwArena *keeper, const TwDiagram *diagram,
                                   int gap);
