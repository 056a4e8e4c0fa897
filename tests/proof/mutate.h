/* Ways to break a loop nest. */
#pragma once

#include "core/ir/stmt.h"

typedef enum {
  TW_DROP_GUARD,       /* an IF, or one side of a min or max */
  TW_MOVE_BOUND,       /* by one, at either end of a loop */
  TW_SHRINK_BUFFER,    /* by one, in one dimension */
  TW_MISPLACE_INIT,    /* into the loop that follows it */
  TW_SHARE_SCRATCH,    /* by moving it out of a loop */
  TW_NARROW_SCRATCH,   /* by moving it into a loop */
  TW_MAKE_PARALLEL,    /* a serial loop */
  TW_SWAP_STATEMENTS,  /* two in a row */
  TW_DROP_STATEMENT,   /* or repeat it */
  TW_SHIFT_LOOP,       /* its variable, in claims too */
  TW_CHANGE_INDEX,     /* by one, in an access */
  TW_CHANGE_CONSTANT,  /* by one, in a statement and its claim */
  TW_CHANGE_OPERATION, /* in a value */
  TW_REVERSE_LOOP,     /* in claims too */
  TW_SWAP_LOOPS,       /* one directly inside the other */
  TW_SHRINK_FOLD,      /* by one, in every access to a buffer */
  TW_MUTATION_COUNT,
} TwMutation;

const char *tw_mutation_name(TwMutation mutation);
/* Applies it in the way number `index`, counting from 0. NULL if there are not so many. */
const TwFunc *tw_mutate(TwArena *arena, const TwFunc *func, TwMutation mutation, int index);
