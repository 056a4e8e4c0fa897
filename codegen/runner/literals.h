/* The numbers in an intrinsic's C. A length or a value that it treats specially is among them. */
#pragma once

#include "core/ir/kernel.h"

typedef TW_LIST(long double) TwLiterals;

/* Each once, and without its sign. */
TwLiterals tw_find_literals(TwArena *arena, const TwImpl *impl);
