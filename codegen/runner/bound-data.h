/* Data for the inputs that bound a reduction. */
#pragma once

#include "codegen/runner/data.h"
#include "core/proof/allowed.h"

/* Redraws `array`, the input of that number, if it is one. It keeps to what is `allowed`. */
void tw_draw_bounds(TwCallSetting setting, int input, const TwAllowed *allowed, const TwData *data,
                    TwArray *array);
