#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/tuned-file.h"
#include "codegen/tuner/sweep.h"
#include "core/base/limits.h"
#include "core/document/files.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t is_interrupted;

static void on_interrupt(int number) {
  is_interrupted = true;
}

static void on_progress(const TwTuneProgress *progress, void *stop) {
  if (is_interrupted)
    g_cancellable_cancel(stop);
  if (!isatty(STDERR_FILENO))
    return;
  g_autofree char *best = tw_format_duration(progress->best);
  fputs("\r\033[K", stderr);
  if (progress->fraction < 1)
    fprintf(stderr, _("%3.0f%%  %d timed, best %s. Ctrl+C keeps the best so far."),
            100 * progress->fraction, progress->measured, best);
}

static bool deliver(const TwJob *job, const TwSchedule *schedule, json_object *root,
                    GError **error) {
  g_autoptr(TwDocument) tuned = tw_save_tuned(job, schedule, error);
  if (!tuned)
    return false;
  TwListedSteps steps = tw_document_get_steps(tuned);
  tw_json_set(root, "schedule", tw_json_text(tuned->schedule));
  json_object *lines = tw_json_add_array(root, "steps");
  for (int i = 0; i < steps.count; i++)
    if (!steps.at[i].is_off)
      json_object_array_add(lines, tw_json_text(steps.at[i].text));
  g_autofree char *block =
      tw_named_schedule_format(tw_document_find_schedule(tuned, tuned->kernel, tuned->schedule));
  if (job->flags.json)
    tw_json_print(json_object_get(root));
  else
    fputs(block, stdout);
  return true;
}

static void set_timing(json_object *root, const char *key, const TwTiming *timing) {
  json_object *object = json_object_new_object();
  tw_json_set_timing(object, timing);
  tw_json_set(root, key, object);
}

static bool complete(const TwJob *job, const TwSchedule *schedule, const TwTuneRequest *request,
                     json_object *root, GError **error) {
  g_autoptr(TwTuning) tuning = tw_tune(schedule, &job->options, request, NULL, error);
  if (!tuning)
    return false;
  if (tuning->start == TW_START_UNFINISHED)
    tw_json_set(root, "before", NULL);
  else
    set_timing(root, "before", &tuning->before);
  tw_json_set(root, "offloaded", json_object_new_boolean(tuning->start != TW_START_COMPARABLE));
  set_timing(root, "after", &tuning->after);
  tw_json_set(root, "candidates", json_object_new_int(tuning->candidates));
  tw_json_set(root, "measured", json_object_new_int(tuning->measured));
  tw_json_set(root, "proof", tw_json_text(tuning->proof));
  g_autofree char *before = tw_format_timing(&tuning->before);
  g_autofree char *after = tw_format_timing(&tuning->after);
  double gain = tw_duration_find_gain(tw_timing_get_duration(&tuning->before),
                                      tw_timing_get_duration(&tuning->after));
  if (!job->flags.json) {
    printf(_("# Ranked %d schedules and timed %d.\n"), tuning->candidates, tuning->measured);
    if (tuning->start == TW_START_UNFINISHED)
      printf(_("# Before, it could not run. After: %s.\n"), after);
    else if (tuning->start == TW_START_ON_PROCESSOR)
      printf(_("# Before, the processor did work that the device can do. After: %s.\n"), after);
    else if (*tuning->steps && tuning->before.samples == 0)
      printf(_("# Before: more than %s. After: %s.\n"), before, after);
    else if (*tuning->steps && gain == 0)
      printf(_("# Before, it did not use the device. After: %s.\n"), after);
    else if (*tuning->steps)
      printf(_("# Before: %s. After: %s, which is %.2f times as fast.\n"), before, after, gain);
    else
      printf(_("# None was faster than the schedule as it is: %s.\n"), before);
    printf(_("# It passes the check. %s\n"), tuning->proof);
  }
  return deliver(job, tuning->schedule, root, error);
}

/* LOOP, or LOOP=A,B,C. */
static bool parse_factor(const TwJob *job, TwFactors all, const char *text, TwFactor *factor,
                         GError **error) {
  g_auto(GStrv) words = g_strsplit_set(text, "=,", -1);
  TwStrings labels = {0};
  for (int i = 0; i < all.count; i++)
    tw_append(job->arena, &labels, all.at[i].label);
  int index = tw_find_name(_("split loop"), *words ? *words : "", labels, error);
  if (index < 0)
    return false;
  *factor = all.at[index];
  if (words[1])
    factor->values = (TwInts){0};
  for (GStrv word = words + 1; *word; word++) {
    int64_t value;
    if (!g_ascii_string_to_signed(*word, 10, 1, TW_MAX_SPLIT_FACTOR, &value, NULL))
      return tw_fail(error, TW_ERROR_INPUT, NULL, _("a factor is a number from 1 to %d, not `%s`."),
                     TW_MAX_SPLIT_FACTOR, *word);
    tw_append(job->arena, &factor->values, (int)value);
  }
  return true;
}

static void describe_point(const TwJob *job, TwFactors factors, const TwSweepPoint *point,
                           bool is_best, json_object *entry) {
  json_object *values = tw_json_add_array(entry, "values");
  g_autoptr(GString) line = g_string_new("#");
  for (int i = 0; i < factors.count; i++) {
    json_object_array_add(values, json_object_new_int(point->values[i]));
    g_string_append_printf(line, " %s = %-5d", factors.at[i].label, point->values[i]);
  }
  tw_json_set(entry, "is_best", json_object_new_boolean(is_best));
  tw_json_set(entry, "refusal", tw_json_text(point->refusal));
  if (!point->refusal)
    tw_json_set_timing(entry, &point->timing);
  g_autofree char *result = point->refusal
                                ? g_strndup(point->refusal, strcspn(point->refusal, "\n"))
                                : tw_format_timing(&point->timing);
  if (!job->flags.json)
    printf("%s %s%s%s\n", line->str, result,
           point->timing.is_exact && point->timing.has_loops ? _(", with loops on the processor")
                                                             : "",
           is_best ? _("  <- best, proved and checked") : "");
}

static bool sweep(const TwJob *job, const TwSchedule *schedule, const TwTuneRequest *request,
                  json_object *root, GError **error) {
  TwFactors all = tw_list_factors(job->arena, schedule, request->sizes);
  TwFactor chosen[2];
  TwFactors factors = {.at = chosen, .count = (int)g_strv_length(job->flags.sweeps)};
  json_object *labels = tw_json_add_array(root, "factors");
  for (int i = 0; i < factors.count; i++) {
    if (i < 2 && !parse_factor(job, all, job->flags.sweeps[i], &chosen[i], error))
      return false;
    if (i == 2 || (i == 1 && chosen[0].label == chosen[1].label))
      return tw_fail(error, TW_ERROR_INPUT, NULL,
                     _("a sweep varies one factor, or two different ones."));
    json_object_array_add(labels, tw_json_text(chosen[i].label));
  }
  g_autoptr(TwSweep) result = tw_sweep(schedule, factors, &job->options, request, NULL, error);
  if (!result)
    return false;
  json_object *points = tw_json_add_array(root, "points");
  for (int i = 0; i < result->points.count; i++)
    describe_point(job, factors, &result->points.at[i], i == result->best,
                   tw_json_append_object(points));
  return result->schedule ? deliver(job, result->schedule, root, error)
                          : tw_fail(error, TW_ERROR_RUN, NULL,
                                    _("no point of the sweep is legal, proved and checked."));
}

bool tw_command_tune(const TwJob *job, GError **error) {
  const TwSchedule *schedule = tw_job_get_only_schedule(job, error);
  if (!schedule || !tw_can_save_tuned(job, error))
    return false;
  GCancellable *stop = tw_job_adopt(job, g_cancellable_new(), g_object_unref);
  /* The first interrupt ends the search with the best so far; the second ends the program. */
  sigaction(SIGINT,
            &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART},
            NULL);
  TwTuneRequest request = {job->sizes, job->flags.seconds, on_progress, stop, stop};
  json_object *root = tw_json_new(job->arena);
  tw_json_set(root, "kernel", tw_json_text(tw_schedule_get_kernel(schedule)->name));
  tw_json_set_venue(root, &job->options);
  return (*job->flags.sweeps ? sweep : complete)(job, schedule, &request, root, error);
}
