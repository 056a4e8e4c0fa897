/* Random stages that multiply and divide sizes, call `fn`s, and index by data that they assume. */
#pragma once

#include "tests/property/maker.h"

/* Adds an input and the first stages of a kernel whose sizes are n, m and p. Returns the last. */
Tensor tw_add_random_reshapes(Maker *maker);
