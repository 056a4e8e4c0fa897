/* The shapes of register tiles that are worth trying. */
#pragma once

#include "core/autoschedule/shape.h"

typedef struct {
  int rows;
  int columns;
  const TwIntrinsic *intrinsic; /* that computes such a tile, or NULL */
} TwRegisterTile;

/* Columns run along the last spatial loop, and rows along `down`, which may be NULL. */
TwRegisterTile tw_choose_register_tile(TwCandidateDraft *draft, const TwStageShape *shape,
                                       const TwFreeLoop *down, bool is_contraction,
                                       bool is_transposed);
/* A quick test of types, operations and rank, which every intrinsic that fits passes. */
bool tw_intrinsic_resembles(const TwIntrinsic *intrinsic, const TwStageShape *shape);
