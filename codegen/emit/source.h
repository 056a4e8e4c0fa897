/* Puts the parts of a unit together. */
#pragma once

#include "codegen/emit/unit.h"

/* Writes all that the unit holds, and then undoes its pragmas and macros, so that another may
 * follow. Returns the number of the line, from 0, at which its `entries` start. */
int tw_write_unit(TwWriter *out, const TwUnit *unit);
