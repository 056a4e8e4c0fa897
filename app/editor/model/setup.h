/* All that a job needs of a window's state, fixed at one moment, for use on any thread. */
#pragma once

#include "app/editor/model/model.h"
#include "codegen/runner/options.h"

typedef struct {
  TwArena *arena; /* holds it, and what it points to; the job may allocate from it */
  const TwDocument *document;
  const TwSchedule *schedule;
  TwBindings sizes;
  TwMachine machine;
  TwRunOptions options; /* `options.passes` is how the window lowers */
} TwSetup;

/* `schedule` is of the model's kernel; NULL is the one on view, which must exist. */
TwSetup *tw_setup_new(TwModel *model, const TwSchedule *schedule);
void tw_setup_free(TwSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwSetup, tw_setup_free)

/* A job whose first field is its `setup`, and which lives in that setup's arena. */
#define tw_job_new(Type, model, schedule) ((Type *)tw_job_allocate(sizeof(Type), model, schedule))
void *tw_job_allocate(size_t size, TwModel *model, const TwSchedule *schedule);
void *tw_job_ref(void *job);
void tw_job_unref(void *job);
