/* Reads of one tensor that lie next to each other, such as the 5 × 1 of a blur. */
#pragma once

#include "core/schedule/schedule.h"

typedef struct {
  const TwTensor *tensor;
  TwExprs corner;   /* the lowest index in each dimension */
  int64_t *extents; /* of the box around the reads */
  TwExprs loads;    /* no two the same */
} TwStencil;
typedef TW_LIST(TwStencil) TwStencils;

/* Puts together the loads of a tensor whose indices differ by small constants. */
TwStencils tw_find_stencils(TwArena *arena, TwExprs loads);
/* Those of a stage's definition and the stages inlined in it. A reduction that slides over a tensor
 * counts too, at these sizes. */
TwStencils tw_find_stage_stencils(TwArena *arena, const TwSchedule *schedule,
                                  const TwStageInfo *stage, TwBindings sizes);
/* Its indices as ranges, only to be printed: `y, x + 0..4`. */
TwExprs tw_stencil_get_ranges(TwArena *arena, const TwStencil *stencil);

/* "5 × 1"; NULL for one element, or for whole planes such as the channels of an image. */
const char *tw_stencil_describe_shape(TwArena *arena, const TwStencil *stencil);
