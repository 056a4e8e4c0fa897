/* The runs of a kernel that the jobs make, each on another thread. */
#pragma once

#include "app/editor/model/setup.h"
#include "codegen/runner/check.h"
#include "codegen/runner/profile.h"
#include "codegen/runner/roofline.h"
#include "codegen/runner/timeline.h"

typedef enum {
  TW_RUN_CHECK,
  TW_RUN_TIME_VIEWED,
  TW_RUN_TIME_CANDIDATE,
  TW_RUN_TIME_EARLIER, /* briefly, and it gives up on a very slow schedule */
  TW_RUN_PROFILE,
  TW_RUN_ROOFLINE,
  TW_RUN_TIMELINE,
} TwRunPurpose;

/* A job for tw_job_new(). It fills the one result that its purpose asks for. */
typedef struct {
  TwSetup *setup;
  TwRunPurpose purpose;
  const char *key; /* of what it measures */
  const TwCheck *check;
  TwTiming timing;
  double least_seconds; /* if it gave up: a call takes longer than this */
  TwShares shares;
  TwRoofline roofline;
  const TwDeviceTimeline *timeline;
  bool touches_device; /* so it failed before it began */
} TwEditorRun;

/* Whether the schedule on view is measured by a target's clock, or works in device memory. The
 * limits and the profile of the processor say nothing of it then. */
bool tw_model_is_on_device(TwModel *model);
/* Whether it calls intrinsics there, or any that have a setup or a queue. */
bool tw_model_has_timeline(TwModel *model);

/* `data` is a TwEditorRun. */
void tw_editor_run_work(void *data, GCancellable *cancellable, GError **error);
