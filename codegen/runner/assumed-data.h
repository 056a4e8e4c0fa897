/* Holds the data of a call to what its kernel assumes. */
#pragma once

#include "codegen/runner/data.h"

/* `inputs` has an array for each input of the kernel. `drawn` has those of them that `data` filled,
 * and NULL for the others. Redraws the elements of the former that break an assumption, and refuses
 * the first such element of the latter. */
bool tw_meet_assumptions(const TwKernel *kernel, TwBindings sizes, const TwArray *const *inputs,
                         TwArray *const *drawn, const TwData *data, GError **error);
