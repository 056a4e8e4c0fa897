#pragma once

#include "codegen/emit/unit.h"

/* Defines the helper that does a SHUFFLE of its arguments, as vectors of `type`, and returns its
 * name. */
const char *tw_shuffle_helper(TwUnit *unit, const TwExpr *shuffle, TwType type);
