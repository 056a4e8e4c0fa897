/* The tuner's rules for the loops of one stage: register tiles, cache tiles, packs and threads. */
#pragma once

#include "core/autoschedule/shape.h"

/* Loops of a stage at which its producers can be computed, innermost first. One that it lacks has
 * no `loop`. */
typedef struct {
  TwPlace tile;
  TwPlace row;
  TwPlace strip;
  int tile_rows;
} TwPlaces;

typedef struct {
  bool is_root;      /* so that it may have cache tiles and threads */
  bool has_stencils; /* producers that are read across rows, and so want strips of them */
  bool is_in_tile;   /* of its reader, so that all of it may stay in registers */
  /* NULL, or a stage that reads this one element by element, to be finished tile by tile. */
  const TwStage *epilogue;
} TwSetting;

/* Whether it is a long reduction in which what is read is used again, as in a matrix product. */
bool tw_shape_is_contraction(const TwStageShape *shape);
TwPlaces tw_schedule_loops(TwCandidateDraft *draft, const TwStage *stage, TwSetting setting);
