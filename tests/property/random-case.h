/* All that a seed decides of a case: its constructs, its kernel and how many steps it takes. */
#pragma once

#include "tests/property/constructs.h"
#include "tests/property/examine.h"

#define TW_CONSTRUCT_NAMES                                                                         \
  "recurrences, choices, reshapes, bounds, signatures, halves, functions, queues"

/* `names` has commas between some of the above. False if it has anything else. */
bool tw_parse_constructs(const char *names, TwConstructs *constructs);
/* It has the `wanted` constructs, besides those that the seed gives it. */
TwSubject tw_random_case(TwArena *arena, guint32 seed, TwConstructs wanted);
