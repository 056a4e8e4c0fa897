/* What the tuner's rules ask of a stage: the loops that are left to schedule, and how it reads. */
#pragma once

#include "core/autoschedule/draft.h"

/* The innermost loop over one axis. */
typedef struct {
  const char *name;
  const TwVar *axis;
  int trips;
} TwFreeLoop;
typedef TW_LIST(TwFreeLoop) TwFreeLoops;

typedef struct {
  const char *name;
  const TwStage *stage;
  TwExprs loads;         /* with inlined stages expanded; no two are equal */
  TwFreeLoops spatial;   /* in the order of the axes; none has a single trip */
  TwFreeLoops reduction; /* likewise */
  double depth;          /* the points of one reduction; 1 if it is none */
  int lanes;             /* of its type in a vector */
  bool is_finished;      /* it has vector or unrolled loops already, or an intrinsic */
} TwStageShape;

TwStageShape tw_find_shape(const TwCandidateDraft *draft, const TwStage *stage);
TwExprs tw_stage_list_loads(const TwCandidateDraft *draft, const TwStage *stage);

/* The load moves along the axis, but not from one element to the next. */
bool tw_load_is_strided(const TwExpr *load, const TwVar *axis);
/* Whether `load` takes a different element at each point of `reader`. */
bool tw_load_is_pointwise(const TwExpr *load, const TwStage *reader);
