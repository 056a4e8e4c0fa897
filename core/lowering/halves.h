/* The two halves of an iteration of a pipeline: what runs ahead, and what runs in its own time. */
#pragma once

#include "core/analysis/facts.h"

typedef struct {
  const TwStmt *ahead; /* NULL if nothing is filled */
  const TwStmt *rest;
  TwStmts handed; /* the ALLOCs that neither half has, since one hands their buffers to the other */
} TwIterationHalves;

/* Takes out of `body` what fills the buffers `filled`, with what it computes for that. */
TwIterationHalves tw_divide_iteration(TwArena *arena, const TwStmt *body, TwTensors filled);

/* A tensor through which the order of the two statements may matter, since one writes an element
 * that the other touches; or NULL. Those that they allocate, and `exempt`, do not count. */
const TwTensor *tw_find_interference(TwFacts *facts, const TwStmt *a, const TwStmt *b,
                                     TwTensors exempt);
/* Those that the statement writes. */
TwTensors tw_list_written(TwArena *arena, const TwStmt *stmt);
