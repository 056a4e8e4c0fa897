/* Comparisons that could not have shown a fault. Only a recurrence makes them common: the range of
 * an element grows with every step that leads to it, and so does the work of finding it. */
#pragma once

#include "core/analysis/scoped.h"
#include "core/interpreter/reference.h"
#include "core/ir/stmt.h"

/* Why a comparison showed little. The earlier, the more can be done about it. */
typedef enum {
  TW_DOUBT_NONE,
  TW_DOUBT_ROUNDING, /* the ranges are wide enough to hide a dropped term */
  TW_DOUBT_OVERFLOW, /* the right values are infinite or NaN, and so are many wrong ones */
  TW_DOUBT_WORK,     /* the interpreter gave up */
  TW_DOUBT_COUNT,
} TwDoubt;

TwDoubt tw_reference_find_doubt(const TwReference *reference, TwType type);
/* Of a whole comparison, from how many of its elements had each doubt. */
TwDoubt tw_weigh_doubts(const int64_t counts[TW_DOUBT_COUNT]);
/* A clause: "the recurrence magnifies its rounding". */
const char *tw_doubt_describe(TwDoubt doubt);

bool tw_kernel_has_float_recurrence(const TwKernel *kernel);
/* The same function, marked so that its C rounds every product. NULL if it has C text of a user's
 * or of an intrinsic, which may fuse whatever it is told. */
const TwFunc *tw_func_forbid_fusing(TwArena *arena, const TwFunc *func);
