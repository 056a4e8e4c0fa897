/* What the runs of a window have found out about each schedule, by the key of its time. Unlike the
 * document's times, these all come from this machine, and include schedules that were only tried.
 */
#pragma once

#include "app/editor/model/runs.h"

typedef struct {
  TwTiming timing;      /* of 0 seconds until it is timed */
  double least_seconds; /* if it was too slow to time */
  bool was_started;     /* a timing was, whether or not it ended */
  bool has_failed;
  bool touches_device;   /* so it cannot run yet */
  bool awaits_retake;    /* the machine was busy, and it is too soon to try again */
  TwArena *shares_arena; /* NULL until it is profiled */
  TwShares shares;
} TwFinding;

GHashTable *tw_findings_new(void);
/* Adds an empty one if there is none. */
TwFinding *tw_findings_get(GHashTable *findings, const char *key);
bool tw_findings_await_retake(GHashTable *findings);
void tw_findings_allow_retakes(GHashTable *findings);
void tw_findings_forgive_failures(GHashTable *findings);

/* `error` is that of the run, or NULL. */
void tw_finding_keep_time(TwFinding *finding, const TwEditorRun *run, const GError *error);
void tw_finding_keep_shares(TwFinding *finding, const TwEditorRun *run, const GError *error);
bool tw_finding_needs_time(const TwFinding *finding);
