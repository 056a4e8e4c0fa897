/* Reads of an element of a recurrence that is computed too late for them. */
#pragma once

#include "core/proof/data-bounds.h"

typedef struct {
  TwArena *arena;
  isl_ctx *ctx;
  const TwKernel *kernel;
  TwDataBounds *data;
} TwOrderCheck;

/* A load of one member of a recurrence, by another or by itself. */
typedef struct {
  int reader, source; /* positions among the members */
  TwGuardedLoad load;
} TwMemberRead;
typedef TW_LIST(TwMemberRead) TwMemberReads;

typedef struct {
  TwMemberRead read;
  /* The loop, of those that the two have in common, in which the element is ahead of the reader.
   * It is their number if the element is level with it in all, or TW_OUTSIDE_TENSOR. */
  int level;
  int common;
  TwExprs tests; /* of the reader's axes and data: they hold just where it is late in that way */
  bool is_exact; /* the witness is a true example */
  bool is_undecided; /* the budget was spent, and there is no witness */
  TwWitness witness;
} TwLateRead;
enum { TW_OUTSIDE_TENSOR = -1 };

TwMemberReads tw_list_member_reads(TwArena *arena, TwStages members);
/* That the written order computes the element that `load` reads before the one that `reader` does.
 * NULL unless they are of one recurrence. */
const TwExpr *tw_test_is_earlier(TwArena *arena, const TwKernel *kernel, const TwExpr *load,
                                 const TwExpr *reader);
/* Finds the first of `reads` that may be late, with its smallest example. `members` may differ from
 * the kernel's in their directions and shared axes. */
bool tw_find_late_read(TwOrderCheck *check, TwStages members, TwMemberReads reads,
                       bool counts_outside, TwLateRead *late);
