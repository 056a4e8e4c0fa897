/* All the steps that it takes to do what one step asks for: the split before a vectorize, or the
 * readers that a stage needs with it in a loop. The steps have been tried on the schedule. */
#pragma once

#include "core/schedule/schedule.h"
#include "core/target/machine.h"

typedef struct {
  /* Vectorize, unroll or parallel; or compute_at, store_at or inline. */
  TwStepId step;
  /* Those that cannot have the step, or have it already, are left alone. */
  TwStrings stages;
  /* Where the stages go. For a mark it is the loop to mark, in which case `stages` is not used; or
   * TW_ROOT, and the recipe chooses a loop of each stage. */
  TwPlace place;
  TwBindings sizes; /* a size that they lack takes its sample */
  TwMachine machine;
} TwWish;

typedef struct {
  TwSteps steps;
  const TwSchedule *schedule; /* after them */
  const char *title;          /* "Vectorize 4 stages"; translated */
  const char *summary;        /* what the steps do, in sentences; NULL if the one step says it */
} TwRecipe;

/* The recipe lives in `arena`. A step that is legal as it stands is a recipe of that step alone.
 * It tries several schedules, so keep it off the main thread where many are asked for. */
bool tw_find_recipe(TwArena *arena, const TwSchedule *schedule, const TwWish *wish,
                    TwRecipe *recipe, GError **error);
