/* Checks and times the schedule on view, then each of its steps, one run at a time. It starts at
 * tw_jobs_run(), or by itself after an edit if it is automatic; never for opening a file.
 *
 * Signal: changed. Times go to the model: see tw_model_find_measurement(). */
#pragma once

#include "app/editor/model/model.h"
#include "codegen/runner/check.h"
#include "codegen/runner/profile.h"
#include "codegen/runner/roofline.h"

#define TW_TYPE_JOBS tw_jobs_get_type()
G_DECLARE_FINAL_TYPE(TwJobs, tw_jobs, TW, JOBS, GObject)

TwJobs *tw_jobs_new(TwModel *model);

/* Callers go through tw_ask_to_run(). The first checks and times afresh; the others add to that. */
void tw_jobs_run(TwJobs *self);
void tw_jobs_profile(TwJobs *self);
/* Stops until the next edit or run. */
void tw_jobs_cancel(TwJobs *self);
void tw_jobs_set_automatic(TwJobs *self, bool is_automatic);

/* What is going on, for the user; NULL if nothing is. */
const char *tw_jobs_get_activity(TwJobs *self);
/* These are of the schedule on view, and NULL or empty until they are known. */
const TwCheck *tw_jobs_get_check(TwJobs *self);
/* Why it could not be checked, timed or profiled. */
const GError *tw_jobs_get_error(TwJobs *self);
TwShares tw_jobs_get_shares(TwJobs *self);
/* Measured after the first time, for the chosen target and compiler. */
const TwRoofline *tw_jobs_get_roofline(TwJobs *self);

/* Keeps a time in the document. `key` is from tw_document_make_key(). */
void tw_record_timing(TwModel *model, const char *key, const TwTiming *timing);
