/* Why a nest is fast or slow, worked out from its loops at given sizes. Nothing runs, and it takes
 * about a millisecond. Counts are exact for small nests, and sampled by interpolation otherwise. */
#pragma once

#include "core/insight/scope.h"
#include "core/target/machine.h"

typedef struct {
  const TwStmt *stmt;
  int64_t trips;        /* each time that it runs, at most */
  int64_t last_trips;   /* the last time that it runs: fewer in a short tile */
  double iterations;    /* in all */
  double starts;        /* how often it begins */
  const TwScope *scope; /* of its body */
  int first_store;      /* the stores inside it, in `stores` */
  int end_store;
} TwLoopInsight;

typedef struct {
  const TwTensor *buffer;
  bool is_write;
  const TwExpr *load; /* the node in the store's value; NULL for the write */
  int64_t stride;     /* elements between iterations of the innermost loop */
  bool is_irregular;  /* no one stride: the index comes from data, or wraps */
} TwAccessInsight;

/* One element of an inlined stage, which a store computes on its way. */
typedef struct {
  const char *stage;
  const TwExpr *load; /* that it replaces */
  int operations;     /* its own, in one run of the store: none if it is hoisted out of a loop */
} TwInlinedInsight;

typedef struct {
  const TwStmt *stmt;      /* a store; those of a call are in the loops that it stands for */
  const TwStmt *innermost; /* the innermost loop around it of more than one trip, or NULL */
  const TwStmt *call;      /* the call that stands for it, or NULL */
  TwStmts loops;           /* around it, outermost first */
  int outside_call;        /* how many of them are outside the call, if there is one */
  const TwScope *scope;
  double runs;
  int operations; /* arithmetic on data in one run */
  int lane_bytes; /* of the widest lane that it needs in a vector, once integers are narrowed */
  TW_LIST(TwAccessInsight) accesses; /* the reads in order, then the write */
  TwExprs meaning; /* as loads: the elements of the kernel's tensors that it stands for reading */
  TW_LIST(TwInlinedInsight) inlined;
} TwStoreInsight;

typedef struct {
  const TwTensor *buffer;
  const TwStmt *alloc;
} TwBufferInsight;

typedef struct {
  const char *name;
  double recomputation; /* points computed, over the points that the stage has; 1 is none */
} TwStageInsight;

typedef struct {
  TwArena *arena;
  const TwFunc *nest;
  TwBindings sizes;
  TwPosition start; /* outside all loops */
  TW_LIST(TwLoopInsight) loops;
  TW_LIST(TwStoreInsight) stores;
  TW_LIST(TwBufferInsight) buffers; /* those that it allocates */
  TW_LIST(TwStageInsight) stages;
  GHashTable *indices;    /* of statements in the lists above, from 1 */
  GHashTable *lone_lanes; /* by target; gathers.c fills it, on one thread at a time */
} TwInsight;

/* `nest` is from tw_schedule_get_nest, and is kept. A size that `sizes` lacks takes its sample. */
TwInsight *tw_insight_new(const TwFunc *nest, TwBindings sizes);
void tw_insight_unref(TwInsight *insight);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwInsight, tw_insight_unref)

/* The tensor whose memory it is in: itself, unless it is an output that is stored in an input. */
static inline const TwTensor *tw_tensor_get_memory(const TwTensor *tensor) {
  return tensor->home ? tensor->home : tensor;
}
/* Of a tensor of the nest, at the sizes. */
int64_t tw_insight_get_extent(const TwInsight *insight, const TwTensor *tensor, int dimension);
double tw_insight_count_elements(const TwInsight *insight, const TwTensor *tensor);
/* Those of the element that `access`, which is one of the store's, reads or writes. */
TwExprs tw_store_get_indices(const TwStoreInsight *store, const TwAccessInsight *access);
/* The stride of the access along `loop`, which is around the store. False if it has no one stride.
 */
bool tw_insight_find_stride(const TwInsight *insight, const TwStoreInsight *store,
                            const TwAccessInsight *access, const TwStmt *loop, int64_t *stride);

/* Each is NULL if there is none. */
const TwLoopInsight *tw_insight_get_loop(const TwInsight *insight, const TwStmt *loop);
const TwLoopInsight *tw_insight_find_loop(const TwInsight *insight, const char *stage,
                                          const char *loop);
const TwStoreInsight *tw_insight_get_store(const TwInsight *insight, const TwStmt *store);
const TwStageInsight *tw_insight_find_stage(const TwInsight *insight, const char *name);
