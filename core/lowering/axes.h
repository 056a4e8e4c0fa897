/* The arithmetic of splits and fuses: what each axis of a stage is in terms of its loops, and the
 * conditions under which the loops take each point of the axes. Every loop counts from 0.
 *
 * The axes start as parts, each with its limits: i, with i < n. Each relation in turn replaces
 * parts with new ones, and hands the limits on. Splitting i by 8 gives o, with 8 * o < n, and t,
 * with t < 8 and t < n - 8 * o, and makes the value of i 8 * o + t. A shifted tail starts the tile
 * at min(8 * o, n - 8) instead. A padded one moves t < n - 8 * o from the limits to `padding`.
 * Skewing j < m by i gives w, with w < m + n - 1, and makes j the value w - i. That box is too
 * large, so 0 <= w - i < m become guards, of which loops.c makes bounds. */
#pragma once

#include "core/analysis/interval.h"
#include "core/lowering/plan.h"

typedef TW_LIST(TwInterval) TwIntervals;

/* scale * loop < room */
typedef struct {
  int64_t scale;
  const TwExpr *room;
  bool is_edge;  /* it comes from the end of the axis, not from that of a tile */
  bool is_loose; /* it comes from the box around a skew, whose guards imply it */
} TwLimit;
typedef TW_LIST(TwLimit) TwLimits;

/* A loop that the stage has or had. */
typedef struct {
  const TwVar *var;
  const TwExpr *value;
  TwLimits limits;
  bool is_gone;  /* it was split or fused */
  bool overruns; /* a padded tile takes it past the edge */
} TwAxisPart;

/* A relation, as it was applied. */
typedef struct {
  const TwRelation *relation;
  const TwExpr *stride;     /* whole = stride * outer + inner; but see `origin` */
  const TwExpr *last_start; /* shifted tails: where the last tile starts */
  TwTail tail;              /* the one in force */
  const TwExpr *origin;     /* skews: inner = whole + stride * outer + origin, which is 0 or more */
} TwCut;
typedef TW_LIST(TwCut) TwCuts;

typedef struct {
  TwArena *arena;
  const TwPlanStage *stage;
  TW_LIST(TwAxisPart) parts;
  TwCuts cuts;
  TwExprs guards;        /* conditions besides the limits of the loops */
  TwExprs padding;       /* where one is false, the element is padding */
  TwExprs point_padding; /* likewise for the points of a reduction */
  TwExprs peels;         /* where one is true, its tile is full */
} TwAxisTree;

typedef struct {
  const TwPlanStage *stage;
  const TwExpr *const *extents; /* one for each root; NULL leaves out a root and its relations */
  const bool *may_pad;          /* for each relation, or NULL for none */
  int last_step;                /* later relations are left out */
  TwVars unskewed;              /* and so are the skews of these loops */
} TwAxisRequest;

/* `facts` hold just outside the stage. Refuses expressions beyond TW_MAX_INDEX_NODES. */
TwAxisTree *tw_axis_tree_new(TwFacts *facts, const TwAxisRequest *request, GError **error);
/* Renames a loop. */
void tw_axis_tree_replace(TwAxisTree *tree, const TwVar *var, const TwExpr *value);
/* NULL if the stage never had the loop. */
const TwAxisPart *tw_axis_tree_find(const TwAxisTree *tree, const TwVar *var);
/* The limits of all remaining loops as conditions, and the guards. */
TwExprs tw_axis_tree_list_conditions(const TwAxisTree *tree);
/* Those of them that are loose. */
TwExprs tw_axis_tree_list_loose(const TwAxisTree *tree);
/* The extent of a part, by those of its limits that use none of `avoided`; NULL if none does. */
const TwExpr *tw_axis_part_get_extent(TwArena *arena, const TwAxisPart *part, TwVars avoided);
