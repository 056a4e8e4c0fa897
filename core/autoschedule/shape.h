/* What the rules ask of a stage: the loops that it has, and how it reads. */
#pragma once

#include "core/autoschedule/draft.h"

typedef struct {
  const char *name;
  const TwVar *axis; /* the last of them, if it is fused from several */
  int trips;
  bool ends_short; /* it has fewer trips the last time that it runs */
  int64_t bound;   /* that its trips never pass at any sizes, or 0 */
  TwLoopMark mark;
  bool is_reduction;
  bool is_called; /* an intrinsic stands for it */
} TwShapeLoop;
typedef TW_LIST(TwShapeLoop) TwShapeLoops;

typedef struct {
  const TwVar *var;
  int trips;  /* of the innermost loop over it */
  int extent; /* the trips of all its loops together */
} TwShapeAxis;
typedef TW_LIST(TwShapeAxis) TwShapeAxes;

typedef struct {
  const char *name;
  const TwStage *stage;
  TwExprs loads;      /* with inlined stages expanded; no two are equal */
  TwShapeLoops loops; /* outermost first */
  /* In order, without those of a single point, that carry a recurrence or that select data bounds.
   */
  TwShapeAxes spatial;
  TwShapeAxes reduction; /* likewise */
  /* NULL, or a last axis that is too short for a vector, such as the colours of a pixel. It is then
   * not among `spatial`. */
  const TwShapeAxis *channels;
  double depth; /* the points of one reduction; 1 if it is none */
  int lanes;    /* of its type in a vector */
  bool is_vectorized;
  bool is_called;    /* it is tensorized */
  bool is_factored;  /* an rfactor has left it only the merging of partial results */
  TwStrings misfits; /* intrinsics that resemble it, but were found not to fit */
} TwStageShape;

TwStageShape tw_find_shape(TwCandidateDraft *draft, const TwStage *stage);
/* Whether it is a long reduction in which what is read is used again, as in a matrix product. */
bool tw_shape_is_contraction(const TwStageShape *shape);
/* Whether a bound moves with one of `spatial`. An intrinsic would then miss the tiles that it cuts.
 */
bool tw_shape_is_slanted(const TwStageShape *shape);
/* The points that tiles of that length would share. A tile is cut from the innermost loop alone,
 * unless it is a multiple of that loop. */
int tw_shape_axis_count_tiled(const TwShapeAxis *axis, int tile);
/* The index of the innermost of the loops that runs over the axis, or -1. */
int tw_shape_loops_find(TwShapeLoops loops, const TwVar *axis);
TwStrings tw_shape_loops_list_names(TwArena *arena, TwShapeLoops loops);

TwExprs tw_draft_list_loads(const TwCandidateDraft *draft, const TwStage *stage);

/* The load moves along the axis, but not from one element to the next. */
bool tw_load_is_strided(const TwExpr *load, const TwVar *axis);
/* Whether all that moves along the stage's last two axes has its pixels and channels in the same
 * order, so that the two are as good as one. */
bool tw_shape_reads_whole_pixels(const TwStageShape *shape);
/* Whether `load` takes a different element at each point of `reader`. */
bool tw_load_is_pointwise(const TwExpr *load, const TwStage *reader);
