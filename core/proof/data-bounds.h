/* Bounds on the data in an index, from the stages that compute it and from tests on floats. */
#pragma once

#include "core/proof/float-spans.h"
#include "core/proof/loads.h"

typedef struct TwDataBounds TwDataBounds;

/* Only the first is sound. The others tell what a read lacks. */
typedef enum {
  TW_FLOATS_AS_THEY_ARE,
  TW_FLOATS_WITHOUT_NAN,
  TW_FLOATS_ROUNDED_ALIKE, /* by every stage that evaluates one expression */
} TwFloatModel;

TwDataBounds *tw_data_bounds_new(const TwKernel *kernel, TwFloatModel model);
void tw_data_bounds_free(TwDataBounds *bounds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwDataBounds, tw_data_bounds_free)

/* A load of a stage, and those of its dimensions that are in doubt. */
typedef struct {
  const TwStage *stage;
  TwGuardedLoad load;
  TwExprs indices;
  TwExprs extents;
} TwDoubtfulRead;

/* False if that could not be shown. The stages before the reader must be known to stay inside. */
bool tw_read_stays_inside(TwDataBounds *bounds, TwDoubtfulRead read);
/* Likewise for any load of the kernel's tensors, in the points `where`, which `affine` made and
 * which are kept. The loads in its indices and guards must be known to stay inside. */
bool tw_load_stays_inside(const TwKernel *kernel, TwAffine affine, isl_set *where,
                          TwGuardedLoad load);

/* The values of a float, whichever elements of the kernel's tensors it loads. */
TwFloatSpan tw_measure_float(TwDataBounds *bounds, const TwExpr *expr);

/* The part of `where` that the data in `index` can reach, by the definitions of the stages that
 * compute it, a few deep. The kernel must evaluate the index there. */
isl_set *tw_narrow_by_data(const TwKernel *kernel, TwAffine *affine, isl_set *where,
                           const TwExpr *index);
