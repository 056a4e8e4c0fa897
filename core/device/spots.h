/* A function's statements as a tree, in which each knows what is around it and what memory it uses.
 * All expressions here have the values of the lets of indices put in. */
#pragma once

#include "core/ir/stmt.h"

typedef struct TwSpot TwSpot;
typedef TW_LIST(const TwSpot *) TwSpots;

/* A statement where it stands. Blocks have no spot. The end of each ALLOC, and of the function, is
 * a last child with no statement. */
struct TwSpot {
  const TwStmt *stmt;
  const TwSpot *parent; /* NULL for the function itself */
  bool is_else;         /* it is in its parent's other branch */
  TwSpots children;
  int order;           /* in the text; even, so that a wait before it can have the number below */
  int last;            /* the highest order inside it */
  TwSpots loops;       /* around it, outermost first */
  const TwStmt *range; /* of a FOR: itself, with no body */
  const TwExpr *entry; /* where its parent runs it; NULL for always */
};

/* Elements of one buffer that a spot reads or writes. */
typedef struct {
  const TwSpot *spot;
  const TwTensor *buffer;
  const TwSpot *alloc; /* NULL for a parameter */
  /* Dimensions between which any operand carries are joined into one. */
  TwExprs indices;
  TwExprs extents;
  TwStmts ranges; /* loops with no bodies, for the variables that run over an operand */
  bool is_write;
  const TwQueue *queue; /* NULL if it is over when the next statement starts */
} TwUse;
typedef TW_LIST(const TwUse *) TwUses;

typedef struct {
  const TwSpot *root;
  TwSpots spots; /* in order */
  TwUses uses;   /* in order, but for those of inputs and tables, which nothing writes */
} TwSpotTree;

TwSpotTree tw_spot_tree_new(TwArena *arena, const TwFunc *func);

/* The queue of the call at `spot`, or NULL. */
const TwQueue *tw_spot_get_queue(const TwSpot *spot);
bool tw_queues_equal(const TwQueue *a, const TwQueue *b);
bool tw_spot_holds(const TwSpot *outer, const TwSpot *inner);
int tw_spot_count_common_loops(const TwSpot *a, const TwSpot *b);
/* The outermost loop around it whose iterations run at once, or NULL. */
const TwSpot *tw_spot_find_concurrent_loop(const TwSpot *spot);
/* Where a wait for `spot` stands: just before it. It is no child of its parent. */
const TwSpot *tw_spot_before(TwArena *arena, const TwSpot *spot);
/* begin <= var < end */
const TwExpr *tw_state_range(TwArena *arena, const TwStmt *loop);
/* Whether it has only sizes, scalars and the variables of `loops`, and is affine in the last. */
bool tw_is_affine_in_loops(const TwFunc *func, TwSpots loops, const TwExpr *expr);
/* Whether it has one value throughout a call of the kernel. */
bool tw_is_of_parameters(const TwFunc *func, const TwExpr *expr);
