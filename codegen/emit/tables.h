/* Constant tensors, as arrays at file scope. */
#pragma once

#include "codegen/emit/unit.h"

/* Writes `declarator[count] = {…};` among the unit's tables. */
void tw_write_table(TwUnit *unit, const char *qualifiers, const char *name, const TwTensor *table);
/* The length of its array, which is never 0. For any tensor of constant shape. */
int64_t tw_array_length(const TwTensor *tensor);
/* The name of any tensor in scope. A table is defined when it is first named. */
TwName *tw_name_tensor(TwUnit *unit, const TwTensor *tensor);
