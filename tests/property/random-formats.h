/* Random uses of half floats, bitcasts, joined bytes and the less common functions. */
#pragma once

#include "tests/property/maker.h"

/* A value of `type` that uses `term`, which is one too. */
const char *tw_random_format_term(Maker *maker, const char *term, TwType type);
TwType tw_random_half(Maker *maker);
