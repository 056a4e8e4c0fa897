/* What the search for hints knows of a schedule, and how it weighs steps. */
#pragma once

#include "core/autoschedule/draft.h"
#include "core/insight/trouble.h"

typedef struct {
  TwCandidateDraft start; /* with no steps; every attempt is a copy of it */
  const TwInsight *insight;
  TwTroubles troubles;
  double cycles;
  double spared_cycles; /* of those, what the model gives the device's stages as loops */
} TwAdviser;

typedef struct {
  TwCandidateDraft draft;
  TwStrings stages; /* that it is for, the one that takes longest first */
  double gain;      /* 0 if there are no steps */
} TwHintAttempt;

TwAdviser tw_adviser_start(TwArena *arena, const TwSchedule *schedule, TwBindings sizes,
                           const TwMachine *machine, GCancellable *cancellable);
/* From now on the rules leave these stages alone, and gains are those of the rest. */
void tw_adviser_spare(TwAdviser *adviser, TwStrings stages);
/* With no `stages` yet. */
TwHintAttempt tw_adviser_weigh(const TwAdviser *adviser, TwCandidateDraft draft);
/* Takes the draft for `best` if it gains clearly more, so simpler cures should be offered first. */
void tw_adviser_consider(const TwAdviser *adviser, TwCandidateDraft draft, TwHintAttempt *best);

/* Of the stage's own statements, without the traffic of the caches. */
double tw_adviser_count_cycles(const TwAdviser *adviser, const TwInsight *insight,
                               const char *stage);
/* NULL if the stage has none of that kind. */
const TwTrouble *tw_adviser_find_trouble(const TwAdviser *adviser, const char *stage,
                                         TwTroubleKind kind);
