/* What a command works on: the file, as the options select from it. */
#pragma once

#include "app/cli/flags.h"
#include "codegen/runner/options.h"
#include "core/document/document.h"
#include "core/interpreter/array.h"
#include "core/passes/versions.h"

typedef struct {
  TwArena *arena; /* keeps all the rest */
  TwFlags flags;
  TwRunOptions options;
  const TwDocument *document;
  TW_LIST(const TwKernel *) kernels; /* that are taken */
  TwVersions versions;               /* all that they have for the targets */
  TwSchedules schedules;  /* for each kernel, the one that runs here at the chosen sizes */
  TwBindings sizes;       /* those that the options or the project choose, of any of the kernels */
  TwBindings given_sizes; /* those of the options alone: the shapes of data overrule a project */
} TwJob;

/* Loads the plugins, and then `path` unless it is NULL. */
bool tw_job_load(TwJob *job, const char *path, GError **error);

/* Refuses a file without kernels. */
bool tw_job_has_kernels(const TwJob *job, GError **error);
/* For the commands that take one kernel: asks which, if there are several. */
const TwSchedule *tw_job_get_only_schedule(const TwJob *job, GError **error);
/* Of the kernel's versions, the one that runs here at `sizes`. */
const TwVersion *tw_job_find_running(const TwJob *job, const TwKernel *kernel, TwBindings sizes);
/* The chosen sizes that are the kernel's. */
TwBindings tw_job_get_sizes(const TwJob *job, const TwKernel *kernel);
/* An array for each input of the kernel that `--in` gives, and NULL for the others. */
const TwArray **tw_job_load_inputs(const TwJob *job, const TwKernel *kernel, GError **error);
/* The functions after all the passes, or after `stop_after`. */
const TwModule *tw_job_lower(const TwJob *job, const char *stop_after, GError **error);
const TwSchedule *tw_job_find_schedule(const TwJob *job, const TwKernel *kernel);

#define tw_job_adopt(job, value, destroy) tw_job_keep(job, value, (GDestroyNotify)(destroy))
/* Returns `value`, which may be NULL, and destroys it with the job. */
void *tw_job_keep(const TwJob *job, void *value, GDestroyNotify destroy);
