/* The rules for the loops of one stage. */
#pragma once

#include "core/autoschedule/tiler.h"

/* Loops of a stage at which its producers can be computed, innermost first. One that it lacks has
 * no `loop`. */
typedef struct {
  TwPlace tile;
  TwPlace row;
  TwPlace strip;
  int tile_rows;
  int tile_columns;
} TwPlaces;

TwPlaces tw_schedule_loops(TwCandidateDraft *draft, const TwStage *stage, TwSetting setting);
