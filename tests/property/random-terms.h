/* Random arithmetic on reads. */
#pragma once

#include "tests/property/maker.h"

/* The constants and parameters that the terms use. */
void tw_random_terms_declare(Maker *maker);
/* A value of `type`, which starts from a read of `tensor`, or of any tensor if that is NULL. */
const char *tw_random_term(Maker *maker, const Tensor *tensor, TwType type);
/* Of one of the `fn`s that a kernel with functions has. */
const char *tw_random_call(Maker *maker, const char *term, TwType type);
