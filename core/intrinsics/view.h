/* Views of buffers as an intrinsic's tensors. */
#pragma once

#include "core/analysis/linear.h"
#include "core/intrinsics/box.h"

/* A read or write of the description, with its indices in the region's variables, beside the one
 * of the region that it stands for. */
typedef struct {
  const TwTensor *formal;
  TwExprs indices;
  const TwExpr *actual; /* a load */
  bool is_lazy;         /* the region makes it only under a condition */
  bool is_uneven;       /* no view stands for it; it gets one of its first element alone */
} TwAccessPair;
typedef TW_LIST(TwAccessPair) TwAccessPairs;

/* Finds the view under which every pair of `formal` names the same element throughout the box.
 * False if there is none, or no pair. */
bool tw_view_solve(TwFacts *facts, const TwBox *box, TwAccessPairs pairs, const TwTensor *formal,
                   TwOperand *view);

/* The buffer's indices for an element of the formal tensor. */
TwExprs tw_view_locate(TwArena *arena, const TwOperand *view, TwExprs element);
/* In elements: where the view starts, and how far apart neighbours are along a dimension. */
const TwExpr *tw_view_get_offset(TwArena *arena, const TwOperand *view);
const TwExpr *tw_view_get_stride(TwArena *arena, const TwOperand *view, int dimension);
/* How many elements the buffer has along a dimension, from the view's start to its end; NULL if
 * the next dimension carries into it. */
const TwExpr *tw_view_get_room(TwArena *arena, const TwOperand *view, int dimension);
/* The conditions under which all of a view of this shape lies in its buffer. */
TwExprs tw_view_list_bounds(TwArena *arena, const TwOperand *view, TwExprs shape);
