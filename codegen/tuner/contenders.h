/* The schedules among which a search chooses, as the rules build them for some wishes. */
#pragma once

#include "codegen/tuner/race.h"
#include "core/autoschedule/draft.h"

typedef struct TwContender TwContender;
struct TwContender {
  TwEntrant entrant;
  const char *steps;
  TwChoices choices;
  int device_choices; /* the first of those; the rest are about the processor's loops */
  bool uses_device;
  double estimate;    /* by the model of the device if it uses one, else by the processor's */
  int64_t held_bytes; /* in the declared memories */
  const TwContender *parent;
  const char *change; /* the choice in which it differs from its parent, or NULL */
  double luck;        /* so that what the model misjudges gets its turn too */
};

typedef struct {
  TwArena *arena;
  TwCandidateDraft blank; /* the user's schedule; each build gives a copy an arena and wishes */
  TwContender *start;
  GHashTable *known; /* the steps of each contender */
  const char *gaps;  /* NULL, or the intrinsics that some mapping lacked */
} TwBreeder;

/* `race` has begun with `schedule`. */
TwBreeder tw_breeder_start(const TwRace *race, const TwSchedule *schedule);
/* Rates the start, once it is known whether the clock stands still for the processor. */
void tw_breeder_rate_start(TwBreeder *breeder, bool is_clock_still);
/* NULL if its steps are known, or it could not run. The choices that add no step are the start's.
 */
TwContender *tw_breeder_build(TwBreeder *breeder, TwChoices wishes);
/* The mapping that asks least of a device. */
TwContender *tw_breeder_build_modest(TwBreeder *breeder);
