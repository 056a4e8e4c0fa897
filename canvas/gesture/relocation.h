/* Moves a cache or a pack by rewriting the step that made it. */
#pragma once

#include "core/schedule/schedule.h"

typedef struct {
  int step;         /* its number, from 1 */
  const char *line; /* "" deletes it, and several lines all take its place */
} TwStepChange;
typedef TW_LIST(TwStepChange) TwStepChanges;

typedef struct {
  TwStepChanges changes;      /* in the order of the steps */
  const TwStep *step;         /* the rewritten one */
  const TwSchedule *schedule; /* after the changes */
} TwRelocation;

/* False if no rewriting puts `copy` at `place` and leaves all other steps legal. */
bool tw_relocate_copy(TwArena *arena, const TwSchedule *schedule, const TwStageInfo *copy,
                      TwPlace place, TwRelocation *relocation);
