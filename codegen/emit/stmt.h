/* Statements as C. */
#pragma once

#include "codegen/emit/queues.h"
#include "codegen/emit/scratch.h"
#include "codegen/emit/states.h"

/* The function whose body is being written. */
typedef struct {
  TwUnit *unit;
  TwWriter *out;
  const TwScratch *scratch;
  const char *threads;    /* the C variable that holds their number, or NULL for OpenMP's choice */
  TwArena *passages;      /* holds those of the lines */
  GHashTable *registers;  /* see registers.h; tw_write_body fills it */
  TwExprs crowded;        /* of the loop being written; see crowding.h */
  TwQueueCounters queues; /* tw_write_body fills them */
  TwStateRecords states;  /* and these */
} TwBody;

/* Its parameters and slots must have their names. The body of each parallel loop becomes a static
 * function among the unit's own, because OpenMP's outlining would lose `restrict`. */
void tw_write_body(TwBody body, const TwStmt *stmt);
