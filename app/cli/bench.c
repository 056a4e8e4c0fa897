#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "codegen/runner/child.h"
#include "codegen/runner/profile.h"
#include "codegen/runner/sizes.h"
#include "core/proof/proof.h"

#include <stdio.h>

static const double default_seconds = 1;

static void print_json(const TwJob *job, const TwFunc *func, TwBindings sizes,
                       const TwTiming *timing, TwShares shares) {
  json_object *root = json_object_new_object();
  tw_json_set(root, "kernel", tw_json_text(func->name));
  tw_json_set(root, "sizes", tw_json_sizes(sizes));
  tw_json_set_version(root, tw_job_find_running(job, func->kernel, job->sizes));
  tw_json_set_venue(root, &job->options);
  tw_json_set_timing(root, timing);
  json_object *profile = job->flags.profile ? tw_json_add_array(root, "profile") : NULL;
  for (int i = 0; i < shares.count; i++) {
    json_object *entry = tw_json_append_object(profile);
    tw_json_set(entry, "stage", tw_json_text(shares.at[i].stage));
    tw_json_set(entry, "share", tw_json_number(shares.at[i].share));
  }
  tw_json_print(root);
}

static void print_ticks(const TwJob *job, const TwTiming *timing, const char *venue) {
  const char *target = tw_run_options_get_target(&job->options).name;
  g_autofree char *time = tw_format_seconds(timing->seconds);
  if (timing->ticks == 0)
    printf(_("The clock of %s stood still, so this says nothing of the schedule's speed. A "
             "simulator counts only what is tensorized.\n"),
           target);
  else if (timing->is_exact)
    printf(_("That is by the clock of %s, and repeats exactly.\n"), target);
  else
    printf(_("That is the best of %d by the clock of %s, with a spread of %.1f%%.\n"),
           timing->samples, target, 100 * timing->spread);
  if (timing->ticks > 0 && timing->has_loops)
    puts(_("The processor does a part of the work in loops, which a simulator does not count."));
  printf(_("Running it took %s, %s.\n"), time, venue);
}

static void print_text(const TwJob *job, const TwFunc *func, TwBindings sizes,
                       const TwTiming *timing, TwShares shares) {
  g_autofree char *values = tw_proof_format_sizes(sizes);
  g_autofree char *best = tw_format_timing(timing);
  g_autofree char *median = tw_format_seconds(timing->median_seconds);
  g_autofree char *venue = tw_run_options_describe_venue(&job->options);
  printf("%s(%s): %s\n", func->name, values, best);
  if (job->versions.count > 1)
    printf(_("The version that runs at these sizes is %s.\n"),
           tw_version_describe(job->arena, tw_job_find_running(job, func->kernel, job->sizes)));
  if (timing->has_ticks)
    print_ticks(job, timing, venue);
  else
    printf(_("That is the best of %d, %s. The median is %s, with a spread of %.1f%%.\n"),
           timing->samples, venue, median, 100 * timing->spread);
  if (timing->is_busy)
    puts(_("The machine was busy, so the kernel may be faster than this. Time it again when the "
           "machine is quiet."));
  for (int i = 0; i < shares.count; i++)
    printf("%6.1f%%  %s\n", 100 * shares.at[i].share,
           shares.at[i].stage ? shares.at[i].stage : _("(outside the stages)"));
}

bool tw_command_bench(const TwJob *job, GError **error) {
  const TwSchedule *schedule = tw_job_get_only_schedule(job, error);
  g_autoptr(TwFunc) func = schedule ? tw_lower_for_run(schedule, &job->options, NULL, error) : NULL;
  TwBenchRequest request = {.seconds =
                                job->flags.seconds > 0 ? job->flags.seconds : default_seconds};
  if (!func || !tw_choose_sizes(job->arena, func->kernel, func, job->sizes, &request.sizes, error))
    return false;
  tw_print_notes(func->notes);
  TwTiming timing;
  TwShares shares = {0};
  if (!tw_bench(schedule, &job->options, &request, NULL, &timing, error) ||
      (job->flags.profile &&
       !tw_profile(job->arena, schedule, &job->options, &request, NULL, &shares, error)))
    return false;
  (job->flags.json ? print_json : print_text)(job, func, request.sizes, &timing, shares);
  return true;
}
