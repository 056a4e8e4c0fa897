/* Runs the kernel, one run at a time. The first of these that is wanted goes next:
 *
 *   check the schedule on view; time it; time the candidate of a drag; record its timeline;
 *   time the unscheduled kernel; give each stage its share; measure the machine's limits; time the
 *   earlier entries, last first
 *
 * A check that will take many seconds waits for the time, the candidate and the shares.
 *
 * It starts at tw_jobs_run(), or by itself after an edit if it is automatic; never for opening a
 * file. Each schedule is timed once in the life of a window, even if a project brought its time,
 * so that the times which are compared come from one machine.
 *
 * Signal: changed. Times go to the model: see tw_model_find_measurement(). */
#pragma once

#include "app/editor/model/model.h"
#include "codegen/runner/check.h"
#include "codegen/runner/profile.h"
#include "codegen/runner/roofline.h"
#include "codegen/runner/timeline.h"

#define TW_TYPE_JOBS tw_jobs_get_type()
G_DECLARE_FINAL_TYPE(TwJobs, tw_jobs, TW, JOBS, GObject)

TwJobs *tw_jobs_new(TwModel *model);

/* Callers go through tw_ask_to_run(). It checks, times and profiles afresh. */
void tw_jobs_run(TwJobs *self);
/* Stops until the next edit or run. */
void tw_jobs_cancel(TwJobs *self);
void tw_jobs_set_automatic(TwJobs *self, bool is_automatic);

/* What is going on, for the user; NULL if nothing is. */
const char *tw_jobs_get_activity(TwJobs *self);
/* Whether runs are under way, or about to start. */
bool tw_jobs_is_working(TwJobs *self);
/* Whether the check is what runs now, or is about to. */
bool tw_jobs_is_checking(TwJobs *self);
/* The time of the schedule on view, if it was taken ahead of a check that has not ended; or 0. The
 * document gets it only if that passes. */
TwDuration tw_jobs_get_unchecked_time(TwJobs *self);
/* These are of the schedule on view, and NULL until they are known. */
const TwCheck *tw_jobs_get_check(TwJobs *self);
/* Why it could not be checked or timed. */
const GError *tw_jobs_get_error(TwJobs *self);
/* Empty until they are known. While those of an edit are being measured, the last ones stay, unless
 * a stage that mattered in them has gone. */
TwShares tw_jobs_get_shares(TwJobs *self);
/* False while those are the shares of an earlier schedule. */
bool tw_jobs_has_own_shares(TwJobs *self);
/* Measured after the first time, for the chosen target and compiler. */
const TwRoofline *tw_jobs_get_roofline(TwJobs *self);
/* NULL until it is known, and for a schedule that has none. `*error` says why recording failed. */
const TwDeviceTimeline *tw_jobs_get_timeline(TwJobs *self, const GError **error);
/* Whether the first `count` listed steps could not run, since the processor touches the device. */
bool tw_jobs_found_touches(TwJobs *self, int count);
/* If the first `count` listed steps were too slow to time, the seconds that a call takes at least.
 * Otherwise 0. */
double tw_jobs_get_least_seconds(TwJobs *self, int count);

/* Times a schedule of the kernel on view that is not in the document, such as what a drop would
 * give. It takes the place of the last one; NULL, or a change of schedule, cancels it. Nothing runs
 * without consent, nor if runs are neither automatic nor asked for. The time is remembered, for a
 * second call and for the drop. */
void tw_jobs_measure_candidate(TwJobs *self, const TwSchedule *schedule);

typedef struct {
  enum { TW_CANDIDATE_UNMEASURED, TW_CANDIDATE_MEASURING, TW_CANDIDATE_MEASURED } state;
  double before;    /* seconds, of the schedule on view; 0 until they are known */
  double after;     /* of the candidate, once it is measured */
  bool is_busy;     /* other work disturbed one of them */
  bool is_in_ticks; /* rather than seconds; 0 of them compare with nothing */
} TwCandidateTimes;

/* UNMEASURED if there is no candidate, or it may not be timed, or that failed. */
TwCandidateTimes tw_jobs_get_candidate_times(TwJobs *self);

/* Keeps a time in the document. `key` is from tw_document_make_key(). */
void tw_record_timing(TwModel *model, const char *key, const TwTiming *timing);
