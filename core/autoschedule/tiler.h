/* A stage's loops while the rules shape them: those of one tile, and those around it. */
#pragma once

#include "core/autoschedule/tiles.h"

typedef struct {
  bool is_root;      /* so that it may have blocks for the caches */
  bool has_stencils; /* producers that are read across rows, and so want strips of them */
  bool is_in_tile;   /* of its reader, so that all of it may stay in registers */
  /* NULL, or a stage that reads this one element by element, to be finished tile by tile. */
  const TwStage *epilogue;
  bool may_enter_epilogue; /* neither has any step yet, so the outer loops may be the epilogue's */
} TwSetting;

typedef struct {
  TwCandidateDraft *draft;
  const TwStageShape *shape;
  TwSetting setting;
  bool is_contraction;
  const TwShapeAxis *across; /* the axis of the vectors */
  const TwShapeAxis *down;   /* the other axis of the tile, or NULL */
  TwRegisterTile tile;
  const char *host;   /* the stage that has the outer loops: this one, or its epilogue */
  TwShapeLoops outer; /* like the rest outermost first, in the order that they are to have */
  TwShapeLoops deep;  /* the reduction loops of a tile */
  TwShapeLoops inner; /* its other loops */
} TwTiler;

/* Cuts the outer loops into blocks for the caches, or strips for producers, if `cuts`. Then puts
 * them in order, for which it adds no step. */
void tw_tiler_arrange(TwTiler *tiler, bool cuts);
/* Copies the operands of a contraction that its tiles would read from scattered places. */
void tw_tiler_pack(const TwTiler *tiler);
