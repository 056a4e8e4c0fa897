/* The shapes of register tiles that are worth trying. */
#pragma once

#include "core/autoschedule/shape.h"

typedef struct {
  int rows;
  int columns;
  const TwIntrinsic *intrinsic; /* that computes such a tile, or NULL */
} TwRegisterTile;

/* Columns run along the last spatial axis, and rows along `down`, which may be NULL. */
TwRegisterTile tw_choose_register_tile(TwCandidateDraft *draft, const TwStageShape *shape,
                                       const TwShapeAxis *down, bool is_contraction);
/* Whether its C was written for vectors like the machine's. The library's always was. */
bool tw_intrinsic_suits(const TwIntrinsic *intrinsic, const TwMachine *machine);
/* A quick test of types, operations and rank, which every intrinsic that fits passes. Those of a
 * device have rules of their own, and do not. */
bool tw_intrinsic_resembles(const TwIntrinsic *intrinsic, const TwStageShape *shape);
