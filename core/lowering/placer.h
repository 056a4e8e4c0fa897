/* Private to placement, which alone may write to nodes and sites. Its parts are in their order. */
#pragma once

#include "core/lowering/lowering.h"

typedef enum { TW_PENDING, TW_UNDER_WAY, TW_DONE } TwProgress;

typedef struct {
  TwLowering *lowering;
  TW_LIST(TwStageNode) nodes;
  TW_LIST(TwSite) sites;      /* the root is first; there is room for all, so none moves */
  GHashTable *node_of_loop;   /* TwVar to TwStageNode */
  GHashTable *node_of_tensor; /* TwTensor to the TwStageNode that computes it */
  GHashTable *copied_values;  /* TwTensor to its value, if it is both inlined and copied */
  TwProgress *placing;        /* by node */
} TwStagePlacer;

/* inlining.c sets each node's `value` and `conditions`. */
bool tw_expand_values(TwStagePlacer *placer);
/* sources.c sets `reads` and `readers`, and what the copies hold. */
bool tw_find_sources(TwStagePlacer *placer);
/* rules.c sets the marks of shared loops, and the `dimensions` of epilogues. */
bool tw_check_rules(TwStagePlacer *placer);
/* reads.c puts each site's `producers` in order. */
bool tw_connect_reads(TwStagePlacer *placer);
/* After that: the nodes of each nest at the root, before those of the nests that it reads. */
TwStageNodes tw_list_readers_first(const TwStagePlacer *placer);
