/* What the parts of the proof share: the nest as a list of accesses, and the first fault. Each
 * check returns false when it has recorded a fault. The words:
 *
 *   site       a statement, with the loops and tests around it
 *   iteration  values for the loops of a site; its domain is the set of those that run
 *   address    indices into a buffer
 *   element    indices into a tensor of the kernel, whose value the address holds for a time
 *   point      a member of an isl set. Of a reduction: values for its axes, so one of its terms
 *   depth      a number of loops, counted from the outermost
 *   run        one reduction of one element, from its initialisation to its last term. There
 *              are several where tiles overlap and compute the element again
 *   partial    of a value: the result of a run so far
 *   padding    iterations that round a loop up to whole tiles, and stand for no element or term
 *   factoring  what `rfactor` does: a reduction restated as partial results and their merge
 *   unknown    a parameter of a set, which stands for a value that is not affine (affine.h) */
#pragma once

#include "core/ir/stmt.h"
#include "core/proof/affine.h"

/* One FOR at one place in the nest; compared by identity. */
typedef struct {
  const TwVar *var;
  TwOrigin origin;
  TwLoopMark mark;
  bool is_reduction;
} TwLoop;

typedef struct TwAccess TwAccess;
typedef TW_LIST(TwAccess *) TwAccesses;

/* One ALLOC, or a tensor of the caller. */
typedef struct TwProvedBuffer {
  const TwTensor *tensor;
  int depth; /* the loops around it: each of their iterations has a buffer of its own */
  TwAccesses writes;
  TwAccesses shared_reads; /* those in a parallel or vector loop inside the allocation */
  TwAccesses old_reads;    /* of the input that it is stored in; they are shared reads too */
  bool holds_partial_results;
  bool is_gathered; /* its elements are not affine, so its accesses have addresses in their place */
  struct TwProvedBuffer *outer; /* the one before it in scope */
} TwProvedBuffer;

/* A place in the nest. */
typedef struct {
  TwOrigin origin;
  TW_LIST(const TwLoop *) loops;
  TwAffine affine;
  isl_set *domain;         /* its iterations */
  TwProvedBuffer *buffers; /* the innermost in scope */
  int order;               /* in the text */
  const TwStmt *store;
  bool is_in_call;
} TwAccessSite;

/* The instances of a read or a write, as points (iteration, address, element). */
struct TwAccess {
  const TwAccessSite *site;
  TwProvedBuffer *buffer;
  const TwTensor *tensor; /* of the element; NULL for padding, whose points have no element */
  isl_set *points;
  bool is_zero;        /* a write that fills with zeros */
  bool is_approximate; /* a read whose points include some that may not occur */
  bool is_partial;     /* of a reduction that may be unfinished */
  isl_set **written;   /* for each depth, the points without the inner loops; made when needed */
};

/* A tensor as the kernel and the factorings define it. */
typedef struct {
  const TwStage *stage;
  bool is_loaded;    /* if not, its readers hold its definition */
  bool is_expanding; /* its definition is being put in, so in a recurrence it must stay a load */
  TwAccesses inits;
  TwAccesses updates;
  /* An element may be reduced afresh in each iteration of this many loops. One such reduction of
   * one element is a run. */
  int run_depth;
} TwTensorDefinition;

typedef struct {
  const char *text;
  const TwAccessSite *site;
  isl_set *points; /* they start with the site's loops; NULL if there is no counterexample */
  const TwTensor *tensor;
  int element_at; /* where the indices of `tensor` are in a point */
} TwFault;

typedef struct {
  TwArena *arena;
  isl_ctx *ctx;
  TwAccessSite top; /* outside all loops, after all statements */
  TW_LIST(TwAccessSite *) sites;
  TW_LIST(TwProvedBuffer *) buffers;
  const TwKernel *kernel;
  GHashTable *definitions; /* from tensors */
  const TwTensor *focus;   /* NULL, or the one tensor whose buffers are checked (slices.c) */
  TwFault fault;
} TwProver;

/* Passes if `fault.points`, which it consumes, is empty. `affine`, which made them, may be NULL; if
 * it had to approximate, the fault has no counterexample. */
bool tw_require_none(TwProver *prover, const TwAffine *affine, TwFault fault, const char *format,
                     ...) G_GNUC_PRINTF(4, 5);
/* A fault in every iteration of the site, if it has any. */
bool tw_reject_site(TwProver *prover, const TwAccessSite *site, const char *text);
/* Passes if `affine` has met no unknown. */
bool tw_require_affine(TwProver *prover, const TwAffine *affine);

TwTensorDefinition *tw_prover_find_definition(const TwProver *prover, const TwTensor *tensor);

/* Whether this attempt answers for the buffers and the reduction of a tensor. */
bool tw_prover_checks(const TwProver *prover, const TwTensor *tensor);

/* The stage to name in a message. */
const char *tw_site_get_name(const TwAccessSite *site);
TwProvedBuffer *tw_site_find_buffer(const TwAccessSite *site, const TwTensor *tensor);
int tw_sites_count_common_loops(const TwAccessSite *a, const TwAccessSite *b);
/* Goes into a loop. */
void tw_site_enter(TwProver *prover, TwAccessSite *site, TwLoop loop, const TwExpr *begin,
                   const TwExpr *end);
void tw_site_enter_axes(TwProver *prover, TwAccessSite *site, const TwStage *stage, TwAxes axes);

/* The points (iteration, first…, second…) for the iterations in `where`. */
isl_set *tw_list_points(TwAffine *affine, isl_set *where, TwExprs first, TwExprs second);
/* An expression of a stage, at an element and a reduction point. */
const TwExpr *tw_stage_instantiate(TwArena *arena, const TwStage *stage, const TwExpr *expr,
                                   TwExprs element, TwExprs point);
