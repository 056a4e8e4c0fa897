/* What the phases of one lowering share: its tools, and the results so far. A phase returns its
 * result, and only lower.c enters it here, after which it never changes. lower.c has the overview.
 *
 * A stage's roots are its axes before any split. Its coordinates are the values that they take. */
#pragma once

#include "core/base/limits.h"
#include "core/language/step-text.h"
#include "core/lowering/axes.h"
#include "core/lowering/sites.h"

/* Where a load finds its element in a region that has `parts`. */
typedef struct {
  const TwStageNode *reader;
  const TwExpr *load; /* in the value of the reader's region */
  int reader_box;     /* it holds in this box of the reader; -1 for all */
  int box;
  TwExprs position; /* of the reader's roots */
} TwLookup;

/* A loop that counts in coordinates or in tiles, and need not start at 0 (resuming.c). */
typedef struct {
  const TwVar *var;
  int dimension;
  TwSites across;  /* the loops in which each of its runs starts where the last one stopped */
  TwSites covered; /* those, and the loops that they stand for */
  const TwExpr *first, *last;
  bool counts_tiles; /* then the region is all that the visits sweep, and each takes some tiles */
} TwResumption;

/* The coordinates of a follower that runs along a fused loop (fused-tiles.c). A point is plain if
 * it has the coordinates of the stage that fused them. */
typedef struct {
  int dimension;        /* whose root takes the values of the fused loop */
  TwExprs point;        /* the plain one, of the roots */
  const TwExpr *number; /* the reverse: that value at the plain point whose coordinates are roots */
} TwFusedTile;

/* What a node computes each time that its place is reached, which is a visit. It is stated in the
 * sizes and the loops around that place. */
typedef struct {
  TwExprs starts; /* with `extents`, a box of coordinates */
  TwExprs extents;
  TwExprs lasts;       /* its other corner, for the spatial roots */
  TwExprs conditions;  /* of the roots: the points of the box that are computed */
  TwExprs entry_tests; /* where one is false, the visit does nothing */
  const TwExpr *value; /* what it computes, of the roots */
  /* The node's conditions and data ends, of the roots. They differ from those only if it is mapped.
   */
  TwExprs term_tests;
  TwDataEnds data_ends;
  TwExprs element; /* of the tensor, for which a point stands; of the roots */
  /* The reverse: the spatial coordinates at which a reader finds the element `element_vars`. */
  TwVars element_vars;
  TwExprs position;
  const TwFusedTile *fused; /* or NULL; `position` is a plain point */
  TwExprs source_position;  /* a copy of a pack: where that has the element; of the roots */
  TwIntervals kept;         /* the coordinates that must be in its buffer together */
  TW_LIST(TwResumption) resumptions;
  int folded_dimension;
  int64_t fold; /* or 0: along that dimension, only this many are needed at once */
  /* Empty, unless the region itself takes in padding, as a pack's does. As in TwBuffer. */
  TwExprs slots;
  TwExprs unpadded;
  TwExprs wanted; /* of the roots: an element at which one is false may be left out */
  /* Empty, unless it has several boxes (boxes.c) or its coordinates are mapped (maps.c). Readers
   * then go by `lookups`, and the buffer lasts for one visit wherever the node is to be stored. */
  TW_LIST(TwIntervals) parts;
  TwFor boxes; /* the loop over `parts`, if they are several; all the above may use its variable */
  TW_LIST(TwLookup) lookups;
  TwReads borrowed; /* reads that its maps make */
  const char *note; /* for the user, if it is far more than is needed */
} TwNodeRegion;

/* The code that opens a site: for (boxes) if (gate) for (loop) if (guards). Each may be absent. */
typedef struct {
  TwFor boxes;
  const TwExpr *gate;
  TwFor loop;
  const TwExpr *guards;
} TwSiteHeader;

/* A condition that the points of a node must meet, in terms of its loops. */
typedef struct {
  const TwExpr *test;
  int level;         /* the innermost loop that it needs, or -1 */
  bool picks_points; /* it leaves out terms of a reduction, and not whole elements */
  bool is_implied;   /* by the others */
} TwConstraint;

/* How the loops of a node cover its region. */
typedef struct {
  const bool *may_pad; /* for each relation */
  const TwAxisTree *axes;
  TwExprs coordinates; /* for each root, in terms of the loops */
  TW_LIST(TwConstraint) constraints;
  TwExprs data_tests;           /* those that have data ends, which only data-ends.c applies */
  const TwSiteHeader **headers; /* for each site */
  TwExprs *untested;   /* for each site: the node's conditions that no site outside it has tested */
  const TwExpr **ends; /* for each loop, where it would end if it were not shared */
  TwExprs taken;       /* of the roots: they hold at every point that the loops take */
} TwNodeLoops;

/* One dimension of a buffer. Its index is `coordinate - origin`, modulo any `fold`. */
typedef struct {
  int coordinate;
  const TwExpr *origin;
  int64_t fold; /* or 0 */
} TwBufferAxis;

/* Where the results of a node are stored. */
typedef struct {
  const TwTensor *tensor;
  const TwVar *box; /* or NULL: a first index, before those of the axes */
  TW_LIST(TwBufferAxis) axes;
  /* Empty, unless the region has `parts`. For each, the coordinate that each of the axes takes. */
  TW_LIST(TwInts) orders;
  bool is_transposed; /* those differ */
  /* Of the roots, counted from the region's start: where all `slots` hold the buffer is read, and
   * where one of `unpadded` fails that is a margin, which must be filled with zeros. */
  TwExprs slots;
  TwExprs unpadded;
  const TwSite *site; /* NULL, or one of the node's own loops, in which it is allocated */
} TwBuffer;

/* The start of a member's region, which is found for its whole recurrence at once. */
typedef struct {
  TwNodeRegion region;
  TwIntervals box; /* of a visit */
} TwMemberRegion;

/* Where regions are made tighter than the hull of their affine indices. */
typedef enum { TW_TIGHT_NOWHERE, TW_TIGHT_IN_LOOPS, TW_TIGHT_EVERYWHERE } TwTightness;

typedef struct {
  TwArena *arena;
  const TwPlan *plan;
  GError **error;
  TwTightness tightness;
  TwStrings notes;    /* besides those of the regions */
  bool has_tightened; /* less tightness could give another nest */

  TwFacts *facts; /* those that hold inside `current` */
  const TwSite *current;
  int facts_depths[TW_MAX_LOOP_DEPTH + 2]; /* inside `current` and the sites around it, by depth */

  const TwStagePlacement *placement;
  const TwNodeRegion **regions; /* these three by the index of the node */
  const TwNodeLoops **loops;
  const TwBuffer **buffers;
  TwStageNodes *holders; /* likewise; for each of its reads, the node whose buffer that takes */
  const TwMemberRegion **closures; /* likewise; NULL but for members that are computed in a loop */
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

/* The node whose buffer a read takes: its source, or a write-back of that. */
const TwStageNode *tw_get_holder(const TwLowering *lowering, const TwStageRead *read);

/* The node's own read of the tensor, or one that its region has borrowed; or NULL. */
const TwStageRead *tw_find_source(const TwLowering *lowering, const TwStageNode *node,
                                  const TwTensor *tensor);
/* The one of `values` that goes with the region's box at hand. */
const TwExpr *tw_choose_by_box(TwArena *arena, const TwNodeRegion *region, TwExprs values);
/* The reverse: `expr` in box number `box`. */
const TwExpr *tw_in_box(TwArena *arena, const TwNodeRegion *region, const TwExpr *expr, int box);
/* The extent of a root in the whole of a stage that is not a pack. */
const TwExpr *tw_get_axis_extent(const TwPlanStage *stage, int root);

/* The coordinate that a root has once its loops have counted to `offset`, and the reverse. */
const TwExpr *tw_offset_to_coordinate(TwArena *arena, const TwPlanStage *stage,
                                      const TwNodeRegion *region, int root, const TwExpr *offset);
const TwExpr *tw_coordinate_to_offset(TwArena *arena, const TwPlanStage *stage,
                                      const TwNodeRegion *region, int root,
                                      const TwExpr *coordinate);

/* Makes the facts those of the whole of a stage, for its first `count` roots. */
void tw_enter_axes(TwLowering *lowering, const TwPlanStage *stage, int count);
/* Makes the facts those inside `site`, and drops any that were added to them. */
void tw_enter_site(TwLowering *lowering, const TwSite *site);
/* Whether its only indices are sizes and the loops from `site` outwards; true of NULL. */
bool tw_is_known_at(const TwLowering *lowering, const TwExpr *expr, const TwSite *site);
/* As tw_bound_over. A range that begins at a select, as that of a resumed loop does, is taken case
 * by case, since those decide the selects in `expr`. */
const TwExpr *tw_bound_by_cases(TwFacts *facts, const TwExpr *expr, const TwVar *var,
                                TwInterval range, bool upper);
/* A bound of `expr` over the loops from `site` out to `outer`, which stays fixed; or NULL. */
const TwExpr *tw_bound_inside(TwLowering *lowering, const TwExpr *expr, const TwSite *site,
                              const TwSite *outer, bool upper);
/* The part of `interval`, whose ends may be NULL, that is from 0 and below `extent` at `site`. */
TwInterval tw_clip_interval(TwLowering *lowering, const TwSite *site, TwInterval interval,
                            const TwExpr *extent);
/* Its extent under the current facts, which may be below 0. */
const TwExpr *tw_measure_interval(TwLowering *lowering, TwInterval interval);

/* For the user, once however often it is added. */
void tw_add_note(TwLowering *lowering, const char *note);
