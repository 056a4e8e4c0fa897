/* Why the loop at `site` cannot be a pipeline, with ways forward. Each returns false. */
#pragma once

#include "core/lowering/lowering.h"

bool tw_refuse_concurrent_pipeline(TwLowering *lowering, const TwSite *site, int depth);
/* Filling the buffers `filled` ahead would read `source` before it is written. */
bool tw_refuse_early_read(TwLowering *lowering, const TwSite *site, TwTensors filled,
                          const TwTensor *source);
/* For that, `source` would have to be computed ahead too, over what is still in use. */
bool tw_refuse_early_write(TwLowering *lowering, const TwSite *site, TwTensors filled,
                           const TwTensor *source);
