/* The parts of finding a region, for regions.c, which has the overview. */
#pragma once

#include "core/lowering/lowering.h"

/* guards.c: a load in a stage's value, and the tests on indices that hold wherever it is made. */
typedef struct {
  const TwExpr *load;
  TwExprs guards;
  bool is_in_index; /* of a load whose source may have a map; it then has no guards */
} TwGuardedRead;
typedef TW_LIST(TwGuardedRead) TwGuardedReads;

/* Each distinct load of `tensor` in `value`, which is of the reader's roots. It moves the facts. */
TwGuardedReads tw_list_guarded_reads(TwLowering *lowering, const TwStageNode *reader,
                                     const TwExpr *value, const TwTensor *tensor);
/* Whether some split of it asks for padded tiles, which read and write past the ends of axes. */
bool tw_stage_node_asks_to_pad(const TwStageNode *node);

/* sweep.c: all that a reader does inside a place. */
typedef struct {
  const TwVar *var;
  TwInterval range;
} TwMover;

typedef struct {
  TwLowering *lowering;
  const TwStageNode *reader;
  const TwSite *place;
  int reader_box;          /* the one of the reader's boxes that it is about, or -1 for any */
  TwExprs coordinates;     /* for each root, in terms of the movers */
  TW_LIST(TwMover) movers; /* in the order in which they are bounded */
  TwExprs entry_tests;     /* known at the place: where one is false, the guards never hold */
} TwReaderSweep;

/* Makes the facts those at the reader's store, which the functions after it rely on. */
TwReaderSweep tw_reader_sweep_start(TwLowering *lowering, const TwStageNode *reader, int reader_box,
                                    const TwSite *place);
/* The part of it in which `guards`, of the reader's roots, can hold. */
TwReaderSweep tw_reader_sweep_narrow(const TwReaderSweep *sweep, TwExprs guards);
/* The range of an index, of the reader's roots and the loops around it, for any data. */
TwInterval tw_reader_sweep_bound(const TwReaderSweep *sweep, const TwExpr *index);
/* `index` with the definitions of the stages that it reads, a few deep, for its bounds to show. */
const TwExpr *tw_unfold_index(TwLowering *lowering, const TwExpr *index);
/* `expr` as it is in the sweep's box of the reader. */
const TwExpr *tw_reader_sweep_specialize(const TwReaderSweep *sweep, const TwExpr *expr);

/* What one load needs of one dimension: some coordinates, and the elements that they stand for. */
typedef struct {
  TwInterval range;  /* its ends may be NULL */
  const TwExpr *map; /* the index, of the node's root; NULL if that is the root itself */
  const TwExpr
      *position; /* with a map: the coordinate that the load reads, of the reader's roots */
  bool wraps;    /* the map is the remainder by the extent */
  bool is_fused; /* it goes with the others that are: their maps use each other's roots */
} TwSpan;
typedef TW_LIST(TwSpan) TwSpans;

/* What one load needs at a visit. */
typedef struct {
  const TwStageNode *reader;
  int reader_box;
  TwGuardedRead read;
  TwIntervals hull; /* of its elements; ends may be NULL */
  TwSpans spans;    /* the same, or less */
  TwExprs entry_tests;
} TwNeed;
typedef TW_LIST(TwNeed) TwNeeds;

/* regions.c: what the loads of `demands` need of the node at a visit. */
TwNeeds tw_list_needs(TwLowering *lowering, const TwStageNode *node, TwReads demands, bool may_map);
/* A region with no box yet, whose coordinates are the elements of its tensor. */
TwNodeRegion tw_start_region(TwArena *arena, const TwStageNode *node);

/* maps.c: a span for `index`, which is along `dimension` in `need`, that is less than the hull. */
bool tw_find_mapped_span(const TwReaderSweep *sweep, const TwStageNode *node, const TwNeed *need,
                         int dimension, TwSpan *span);
/* fused-tiles.c: gives the need spans that run along a fused loop, if that is less. */
void tw_fuse_spans(const TwReaderSweep *sweep, const TwStageNode *node, bool is_only_read,
                   TwNeed *need);
/* maps.c: makes the map of a span give an element of the node for all of its range and any data,
 * and adds to `gates` the tests that this takes, and to `borrowed` the reads. False if it cannot.
 */
bool tw_secure_map(TwLowering *lowering, const TwStageNode *node, TwNeeds needs, TwSpans spans,
                   int dimension, TwSpan *span, TwExprs *gates, TwReads *borrowed);

/* boxes.c: the box around all needs, cut to the tensor. */
TwIntervals tw_find_hull(TwLowering *lowering, const TwStageNode *node, TwNeeds needs);
/* The same, but an end that is a `select` takes both branches. Around distant needs such an end
 * saves little, and would be repeated in every index of the node. */
TwIntervals tw_find_plain_hull(TwLowering *lowering, const TwStageNode *node, TwNeeds needs);
/* The tests that all of them have. */
TwExprs tw_list_common_tests(TwArena *arena, TwNeeds needs);
/* Needs that share a box. */
typedef struct {
  TwNeeds needs;
  TwSpans spans;
} TwCluster;
typedef TW_LIST(TwCluster) TwClusters;

TwClusters tw_cluster_needs(TwLowering *lowering, const TwStageNode *node, TwNeeds needs);
/* Gives the region a box for each cluster, with its maps. False if it cannot have them. */
bool tw_set_boxes(TwLowering *lowering, const TwStageNode *node, TwClusters clusters,
                  TwNodeRegion *region);

/* looseness.c: whether a node in a loop may have these boxes in the place of its hull. */
bool tw_may_have_parts(const TwLowering *lowering, const TwStageNode *node, TwNeeds needs,
                       TwClusters clusters);
/* Puts the hull back for each map that the node cannot have. Returns whether there were any. */
bool tw_drop_forbidden_maps(const TwLowering *lowering, const TwStageNode *node, TwNeeds needs);
/* Whether `hull`, which sliding has cut down to `box`, is about as little work as the clusters. */
bool tw_slides_well(TwLowering *lowering, const TwStageNode *node, TwClusters clusters,
                    const TwNodeRegion *region, TwIntervals hull, TwIntervals box);
/* A note for a node that computes `box` at each visit, or NULL if that is no waste. */
const char *tw_describe_waste(TwLowering *lowering, const TwStageNode *node, TwIntervals box,
                              bool could_be_less);

/* wanted.c: conditions on the node's spatial roots, without which no reader takes an element. */
TwExprs tw_find_wanted(TwLowering *lowering, const TwStageNode *node);
/* 0 unless a loop over the node's root runs whole or not at all, as a vector does. Then the most
 * elements that such loops take together, or 1 if no split says. */
int64_t tw_find_granule(const TwStageNode *node, int root);
/* The tests, in terms of its loops, with which a node leaves out what is not wanted. Sets `taken`.
 */
TwExprs tw_test_wanted(TwLowering *lowering, const TwStageNode *node, TwNodeLoops *result);
