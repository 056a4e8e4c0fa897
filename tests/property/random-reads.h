/* Random reads that stay in bounds, in the index forms that image and tensor kernels use. */
#pragma once

#include "tests/property/maker.h"

/* The constants that the reads use. */
void tw_random_reads_declare(Maker *maker);
/* These return a value of `type`. */
const char *tw_random_read(Maker *maker, Tensor tensor, TwType type);
/* Of any tensor, but one that the axes fit is preferred. */
const char *tw_random_any_read(Maker *maker, TwType type);
