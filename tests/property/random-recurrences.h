/* Random recurrences that read only what has been computed. */
#pragma once

#include "tests/property/maker.h"

/* Adds one or two stages that depend on each other and read `source`, and perhaps a stage that
 * takes their last step. Returns the last that it adds. */
Tensor tw_add_random_recurrence(Maker *maker, Tensor source);
