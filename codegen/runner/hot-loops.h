/* Where emitted C spends its time. The passes turn a loop of a schedule into several, for full
 * tiles, for tails and for initialization; this finds the one that does the work. */
#pragma once

#include "codegen/emit/emit.h"

/* What one stage does directly in one loop of the C. */
typedef struct {
  const TwPassage *loop; /* a statement itself, if no loop is around it */
  const char *stage;
  double elements; /* that it computes */
  double effort;   /* roughly, the instructions that it runs */
  bool calls;      /* an intrinsic */
} TwLoopWork;

typedef struct {
  const TwCode *code;
  TW_LIST(TwLoopWork) works;
} TwHeat;

/* `sizes` has all those of the code's kernel. */
TwHeat tw_measure_heat(TwArena *arena, const TwCode *code, TwBindings sizes);

/* The main work of a stage, or that in a loop of it unless `loop` is NULL. With no `stage`, the
 * hottest of all. NULL if the stage has no code. */
const TwLoopWork *tw_heat_find_work(const TwHeat *heat, const char *stage, const char *loop);
/* Its lines of the C, from 0 and in order. The first is where to start reading. */
TwInts tw_heat_list_lines(TwArena *arena, const TwHeat *heat, const TwLoopWork *work);
/* The first line of the copy of a schedule's loop that is around the work, or -1. */
int tw_heat_find_heading(const TwHeat *heat, const TwLoopWork *work, const char *stage,
                         const char *loop);
