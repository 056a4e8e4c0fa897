/* What the phases of one lowering share: its tools, and the results so far. A phase returns its
 * result, and only lower.c enters it here, after which it never changes. lower.c has the overview.
 *
 * A stage's roots are its axes before any split. Its coordinates are the values that they take. */
#pragma once

#include "core/base/limits.h"
#include "core/language/step-text.h"
#include "core/lowering/axes.h"
#include "core/lowering/sites.h"

/* What a node computes each time that its place is reached, which is a visit. It is stated in the
 * sizes and the loops around that place. */
typedef struct {
  TwExprs starts; /* with `extents`, a box of coordinates */
  TwExprs extents;
  TwExprs conditions;  /* of the roots: the points of the box that are computed */
  TwExprs entry_tests; /* where one is false, the visit does nothing */
  const TwExpr *value; /* what it computes, of the roots */
  TwExprs element;     /* of the tensor, for which a point stands; of the roots */
  /* The reverse: the spatial coordinates at which a reader finds the element `element_vars`. */
  TwVars element_vars;
  TwExprs position;
  TwExprs source_position; /* a copy of a pack: where that has the element; of the roots */
  TwIntervals kept;        /* the coordinates that must be in its buffer together */
  int folded_dimension;
  int64_t fold; /* or 0: along that dimension, only this many are needed at once */
  /* Empty, unless the region itself takes in padding, as a pack's does. As in TwBuffer. */
  TwExprs slots;
  TwExprs unpadded;
} TwNodeRegion;

/* The code that opens a site: if (gate) for (loop) if (guards). Each may be absent. */
typedef struct {
  const TwExpr *gate;
  TwFor loop;
  const TwExpr *guards;
} TwSiteHeader;

/* A condition that the points of a node must meet, in terms of its loops. */
typedef struct {
  const TwExpr *test;
  int level;         /* the innermost loop that it needs, or -1 */
  bool picks_points; /* it leaves out terms of a reduction, and not whole elements */
} TwConstraint;

/* How the loops of a node cover its region. */
typedef struct {
  const bool *may_pad; /* for each relation */
  const TwAxisTree *axes;
  TwExprs coordinates; /* for each root, in terms of the loops */
  TW_LIST(TwConstraint) constraints;
  const TwSiteHeader **headers; /* for each site */
  TwExprs *untested;   /* for each site: the node's conditions that no site outside it has tested */
  const TwExpr **ends; /* for each loop, where it would end if it were not shared */
} TwNodeLoops;

/* One dimension of a buffer. Its index is `coordinate - origin`, or `coordinate % fold`. */
typedef struct {
  int coordinate;
  const TwExpr *origin;
  int64_t fold; /* or 0 */
} TwBufferAxis;

/* Where the results of a node are stored. */
typedef struct {
  const TwTensor *tensor;
  TW_LIST(TwBufferAxis) axes;
  /* Of the roots, counted from the region's start: where all `slots` hold the buffer is read, and
   * where one of `unpadded` fails that is a margin, which must be filled with zeros. */
  TwExprs slots;
  TwExprs unpadded;
} TwBuffer;

typedef struct {
  TwArena *arena;
  const TwPlan *plan;
  GError **error;

  TwFacts *facts; /* those that hold inside `current` */
  const TwSite *current;
  int facts_depths[TW_MAX_LOOP_DEPTH + 2]; /* inside `current` and the sites around it, by depth */

  const TwStagePlacement *placement;
  const TwNodeRegion **regions; /* these three by the index of the node */
  const TwNodeLoops **loops;
  const TwBuffer **buffers;
} TwLowering;

#define tw_refuse(lowering, ...) tw_fail((lowering)->error, TW_ERROR_REFUSED, NULL, __VA_ARGS__)
/* Offers a step, given as to tw_step, that may make way for the refused one or stand in for it. */
#define tw_offer(lowering, label, ...)                                                             \
  tw_error_offer((lowering)->error, label, TW_STEPS(tw_step((lowering)->arena, __VA_ARGS__)))

/* Each asserts that the phase which gives it has run. */
const TwNodeRegion *tw_get_region(const TwLowering *lowering, const TwStageNode *node);
const TwNodeLoops *tw_get_loops(const TwLowering *lowering, const TwStageNode *node);
const TwSiteHeader *tw_get_header(const TwLowering *lowering, const TwSite *site);
const TwBuffer *tw_get_buffer(const TwLowering *lowering, const TwStageNode *node);

/* Makes the facts those inside `site`, and drops any that were added to them. */
void tw_enter_site(TwLowering *lowering, const TwSite *site);
/* Whether its only indices are sizes and the loops from `site` outwards; true of NULL. */
bool tw_is_known_at(const TwLowering *lowering, const TwExpr *expr, const TwSite *site);
/* A bound of `expr` over the loops from `site` out to `outer`, which stays fixed; or NULL. */
const TwExpr *tw_bound_inside(TwLowering *lowering, const TwExpr *expr, const TwSite *site,
                              const TwSite *outer, bool upper);
/* The part of `interval`, whose ends may be NULL, that is from 0 and below `extent` at `site`. */
TwInterval tw_clip_interval(TwLowering *lowering, const TwSite *site, TwInterval interval,
                            const TwExpr *extent);
/* Its extent under the current facts, which may be below 0. */
const TwExpr *tw_measure_interval(TwLowering *lowering, TwInterval interval);
