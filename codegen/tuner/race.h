/* What both searches do with their schedules: time them, and vouch for the winner. */
#pragma once

#include "codegen/tuner/tuner.h"

typedef struct {
  const TwSchedule *schedule;
  TwTiming timing;     /* its seconds are 0 until it is timed */
  const char *refusal; /* why it could not be, or NULL */
  int point;           /* these two name it in its trial */
  const char *steps;
  double leftover; /* as in results.h */
} TwEntrant;

typedef struct {
  TwArena *arena;
  TwRunOptions options;
  TwTuneRequest request; /* with all the sizes, and its seconds set */
  GCancellable *cancellable;
  int64_t start;
  TwTuneProgress progress;
  double best_leftover; /* of the entrant that `progress.best` is from */
} TwRace;

/* The schedule may still touch a device. */
bool tw_race_init(TwRace *race, TwArena *arena, const TwSchedule *schedule,
                  const TwRunOptions *options, const TwTuneRequest *request,
                  GCancellable *cancellable, GError **error);
double tw_race_get_elapsed(const TwRace *race);
/* Whether the user has asked for the best so far, or has cancelled. */
bool tw_race_is_stopped(const TwRace *race);
void tw_race_report(TwRace *race, double fraction);
void tw_race_report_trial(TwRace *race, const TwEntrant *entrant);
/* Takes its time or its refusal into the progress, and reports it if it is new. */
void tw_race_record(TwRace *race, const TwEntrant *entrant, bool is_new);

/* How many schedules are best compiled at once. */
int tw_race_get_batch(void);
/* Compiles them side by side, then times them in turn, `rounds` times for `seconds` each, and
 * reports those that are new. Fails only if it is cancelled. */
bool tw_race_time(TwRace *race, TwEntrant *const *entrants, int count, int rounds, double seconds,
                  GError **error);
/* The summary of its proof, if it is proved and passes the check; else NULL, with its `refusal`. */
const char *tw_race_vouch(TwRace *race, TwEntrant *entrant);
