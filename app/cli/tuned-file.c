#include "app/cli/tuned-file.h"

#include "app/cli/destinations.h"
#include "app/cli/output.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/document/files.h"
#include "core/document/overwrite.h"
#include "core/document/replay.h"
#include "core/document/versions.h"

/* Adding a schedule to the input loses none of it. */
static bool is_in_place(const TwJob *job) {
  return job->flags.output && tw_path_is_same_file(job->flags.output, job->document->path);
}

static bool may_save(const TwJob *job, const TwDocument *document, GError **error) {
  GError *loss = NULL;
  tw_check_bytes_saved(document, job->flags.output, &loss);
  return tw_job_allows_loss(job, loss, error) &&
         (is_in_place(job) || tw_job_may_write_one(job, job->flags.output, error));
}

bool tw_can_save_tuned(const TwJob *job, GError **error) {
  const char *path = job->flags.output;
  if (!path)
    return true;
  if (!g_str_has_suffix(path, ".tw") && !g_str_has_suffix(path, ".twproj"))
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("the result is a .tw or a .twproj file, and %s is neither."), path);
  return tw_file_check_writable(path, error) && may_save(job, job->document, error);
}

/* The user's own steps keep their comments, where they are unchanged. */
static TwListedSteps list_steps(const TwJob *job, const TwSchedule *schedule) {
  const TwKernel *kernel = tw_schedule_get_kernel(schedule);
  const TwNamedSchedule *own = tw_document_find_schedule(
      job->document, kernel->name, tw_job_find_running(job, kernel, job->sizes)->name);
  TwListedSteps steps = {0};
  for (int i = 0, next = 0; i < tw_schedule_count_steps(schedule); i++, next++) {
    while (own && next < own->steps.count && own->steps.at[next].is_off)
      tw_append(job->arena, &steps, own->steps.at[next++]);
    TwListedStep step = own && next < own->steps.count ? own->steps.at[next] : (TwListedStep){0};
    step.text = tw_job_adopt(job, tw_step_format(tw_schedule_get_step(schedule, i)), g_free);
    tw_append(job->arena, &steps, step);
  }
  return steps;
}

static const TwDocument *keep(const TwJob *job, TwDocument *document) {
  return tw_job_adopt(job, document, tw_document_unref);
}

/* A schedule is fast for the target, the threads and the sizes that it was tuned with. */
static const TwDocument *record_choices(const TwJob *job, const TwDocument *document) {
  if (job->flags.target)
    document = keep(job, tw_document_with_target(document, job->flags.target));
  if (job->flags.threads)
    document = keep(job, tw_document_with_threads(document, job->flags.threads));
  for (int i = 0; i < job->given_sizes.count; i++) {
    TwBinding size = job->given_sizes.at[i];
    document = keep(job, tw_document_with_size(document, size.var->name, size.value));
  }
  return document;
}

static const TwDocument *add_tuned(const TwJob *job, const TwDocument *document, const char *kernel,
                                   TwListedSteps steps, GError **error) {
  const TwVersion *start = tw_job_find_running(job, job->kernels.at[0], job->sizes);
  const char *name =
      tw_document_name_tuned(job->arena, document, kernel, start->name, start->target);
  document = keep(job, tw_document_with_kernel(record_choices(job, document), kernel));
  return keep(job, tw_document_add_schedule(document, name, steps, error));
}

/* The file was edited during the search. Its new text stays, if the steps still apply to it. */
static const TwDocument *add_to_edited(const TwJob *job, const char *name, TwListedSteps steps,
                                       GError **error) {
  const TwDocument *edited = keep(job, tw_document_load(job->document->path, error));
  const TwKernel *kernel = edited ? tw_program_find_kernel(edited->program, name, error) : NULL;
  const TwDocument *tuned = kernel ? add_tuned(job, edited, name, steps, error) : NULL;
  g_autoptr(TwSchedule) applied =
      tuned ? tw_document_build_schedule(tuned, kernel, tuned->schedule, error) : NULL;
  if (!applied) {
    g_prefix_error(error, _("%s changed during the search, and was left as it is: "),
                   job->flags.output);
    return NULL;
  }
  const char *note = _("the file changed during the search. Its changes are kept, but the schedule "
                       "was timed, proved and checked without them.");
  tw_print_notes((TwStrings){.at = &note, .count = 1});
  return tuned;
}

static void offer_steps(const TwJob *job, const TwSchedule *schedule, GError **error) {
  TwSteps steps = {0};
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++)
    tw_append(job->arena, &steps, tw_schedule_get_step(schedule, i));
  if (steps.count > 0)
    tw_error_offer(error, _("the search found these steps"), steps);
}

TwDocument *tw_save_tuned(const TwJob *job, const TwSchedule *schedule, GError **error) {
  const char *kernel = tw_schedule_get_kernel(schedule)->name, *path = job->flags.output;
  TwListedSteps steps = list_steps(job, schedule);
  const TwDocument *tuned = is_in_place(job) && tw_document_changed_on_disk(job->document)
                                ? add_to_edited(job, kernel, steps, error)
                                : add_tuned(job, job->document, kernel, steps, error);
  TwDocument *saved = NULL;
  if (tuned && !path)
    saved = tw_document_ref(tuned);
  else if (tuned && may_save(job, tuned, error))
    saved = is_in_place(job) ? tw_document_save(tuned, tuned->path, error)
                             : tw_document_save_sealed(tuned, path, error);
  if (!saved)
    offer_steps(job, schedule, error);
  return saved;
}
