/* Ways to break the waits, setups and layout of a function. */
#pragma once

#include "core/ir/stmt.h"

typedef enum {
  TW_DROP_WAIT,       /* for a ticket */
  TW_DROP_LAST_WAIT,  /* for all calls */
  TW_DELAY_WAIT,      /* past the next statement */
  TW_WAIT_FOR_NEXT,   /* the slot after its own */
  TW_WAIT_PAST_SLOTS, /* a slot that is too high */
  TW_WAIT_FOR_OTHERS, /* other tickets of its queue */
  TW_DROP_TICKETS,    /* of a call */
  TW_DROP_SETUP,
  TW_HOIST_SETUP,     /* out of a loop, with the values of the first iteration */
  TW_ADVANCE_SETUP,   /* past the statement before it */
  TW_ALTER_SETUP,     /* each number by one */
  TW_LOSE_BUFFER,     /* one of the copies in a pipeline */
  TW_OVERLAP_BUFFERS, /* one gets the offset of another */
  TW_EVICT_BUFFER,    /* to the end of its memory */
  TW_MISALIGN_BUFFER, /* by a byte */
  TW_RUN_IN_PARALLEL, /* a loop with a wait or a setup */
  TW_SABOTAGE_COUNT,
} TwSabotage;

const char *tw_sabotage_name(TwSabotage sabotage);
/* Applies it in the way number `index`, counting from 0. NULL if there are not so many. */
const TwFunc *tw_sabotage(TwArena *arena, const TwFunc *func, TwSabotage sabotage, int index);
