/* A copy of the code for the views whose innermost dimensions turn out to have no gaps. */
#pragma once

#include "core/ir/stmt.h"
#include "core/target/target.h"

/* In that copy, each such view is replaced by one with fewer strides, which `holds` it, and which
 * tw_flatten_buffers turns back into the view. */
const TwFunc *tw_separate_dense_views(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                      GError **error);
/* The stride of a dimension if there are no gaps; 0 unless it is short enough to earn the copy. */
int64_t tw_find_dense_stride(const TwTensor *view, int dimension);
