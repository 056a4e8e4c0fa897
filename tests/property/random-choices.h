/* Random reductions in which data chooses: an element, as in a histogram, or a position. */
#pragma once

#include "tests/property/maker.h"

/* Adds a stage that reads `source`, and perhaps steps for it. */
Tensor tw_add_random_choice(Maker *maker, Tensor source);
