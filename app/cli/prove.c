#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "core/document/replay.h"
#include "core/document/versions.h"
#include "core/ir/attributes.h"
#include "core/language/conditions.h"
#include "core/schedule/device.h"
#include "core/schedule/proving.h"
#include "core/schedule/queues.h"

static json_object *describe_counterexample(const TwCounterexample *example) {
  json_object *object = json_object_new_object();
  tw_json_set(object, "fault", tw_json_text(example->fault));
  tw_json_set(object, "stage", tw_json_text(example->origin.stage));
  tw_json_set(object, "sizes", tw_json_sizes(example->sizes));
  tw_json_set(object, "iteration", tw_json_text(example->iteration));
  tw_json_set(object, "element", tw_json_text(example->element));
  return object;
}

static void describe_proof(json_object *entry, const TwProof *proof) {
  static const char *const outcomes[] = {[TW_PROOF_ALL_SIZES] = "all_sizes",
                                         [TW_PROOF_SOME_SIZES] = "some_sizes",
                                         [TW_PROOF_UNDECIDED] = "not_proved",
                                         [TW_PROOF_REFUTED] = "refuted"};
  tw_json_set(entry, "outcome", tw_json_text(outcomes[proof->outcome]));
  tw_json_set(entry, "summary", tw_json_text(proof->summary));
  tw_json_set(entry, "reason", tw_json_text(proof->reason));
  json_object *sizes = tw_json_add_array(entry, "sizes");
  for (int i = 0; i < proof->sizes.count; i++)
    json_object_array_add(sizes, tw_json_sizes(proof->sizes.at[i]));
  tw_json_set(entry, "counterexample",
              proof->outcome == TW_PROOF_REFUTED ? describe_counterexample(&proof->counterexample)
                                                 : NULL);
  json_object *targets = proof->targets.count ? tw_json_add_array(entry, "waits_and_setups") : NULL;
  for (int i = 0; i < proof->targets.count; i++)
    json_object_array_add(targets, tw_json_text(proof->targets.at[i]));
}

static TwBindings choose_sizes(const TwJob *job, const TwKernel *kernel) {
  TwBindings sizes = tw_job_get_sizes(job, kernel);
  return tw_kernel_condition_holds(kernel, tw_kernel_complete_sizes(job->arena, kernel, sizes))
             ? sizes
             : (TwBindings){0};
}

static void add_version(const TwJob *job, TwVersion version, TwVersions *versions) {
  TwVersions known =
      tw_versions_select(job->arena, *versions, tw_version_get_kernel(&version), NULL);
  bool is_known = false;
  for (int i = 0; i < known.count; i++) {
    if (!g_str_equal(known.at[i].name, version.name))
      continue;
    version.schedule = known.at[i].schedule; /* which has the steps of the options */
    is_known = true;
  }
  if ((is_known || !*job->flags.steps) &&
      tw_strings_contain(tw_list_device_targets(job->arena, version.schedule), version.target))
    tw_append(job->arena, versions, version);
}

/* Waits and setups differ by target. With none chosen, all that have some are proved. */
static bool add_device_versions(const TwJob *job, TwVersions *versions, GError **error) {
  const TwProgram *program = job->document->program;
  TwStrings chosen = tw_versions_list_targets(job->arena, *versions), targets = {0};
  for (int i = 0; !job->flags.target && i < program->intrinsics.count; i++)
    tw_add_device_targets(job->arena, program->intrinsics.at[i], &targets);
  for (int i = 0; i < targets.count * job->kernels.count; i++) {
    const TwKernel *kernel = job->kernels.at[i / targets.count];
    TwStrings target = {.at = &targets.at[i % targets.count], .count = 1}, names;
    TwVersions others = {0};
    if (tw_strings_contain(chosen, *target.at) ||
        !tw_document_list_versions(job->arena, job->document, kernel->name, job->flags.schedule,
                                   *target.at, &names, NULL))
      continue;
    if (!tw_document_build_versions(job->arena, job->document, kernel, job->flags.schedule, target,
                                    &others, error))
      return false;
    for (int j = 0; j < others.count; j++)
      add_version(job, others.at[j], versions);
  }
  return true;
}

/* A schedule that serves several targets has one proof for all of them. */
static bool is_repeated(TwVersions versions, int index) {
  for (int i = 0; i < index; i++)
    if (versions.at[i].schedule == versions.at[index].schedule)
      return true;
  return false;
}

static TwStrings list_targets(TwArena *arena, TwVersions versions, const TwSchedule *schedule) {
  TwStrings targets = {0};
  for (int i = 0; i < versions.count; i++)
    if (versions.at[i].schedule == schedule)
      tw_append(arena, &targets, versions.at[i].target);
  return targets;
}

static bool prove(const TwJob *job, TwVersions versions, const TwVersion *version,
                  json_object *entry) {
  const TwKernel *kernel = tw_schedule_get_kernel(version->schedule);
  g_autoptr(TwProof) proof =
      tw_prove_schedule(version->schedule, list_targets(job->arena, versions, version->schedule),
                        choose_sizes(job, kernel), NULL, NULL);
  bool passed = proof->outcome == TW_PROOF_ALL_SIZES ||
                (proof->outcome == TW_PROOF_SOME_SIZES && !job->flags.all_sizes);
  tw_json_set(entry, "kernel", tw_json_text(kernel->name));
  tw_json_set(entry, "passed", json_object_new_boolean(passed));
  describe_proof(entry, proof);
  tw_json_set_version(entry, version);
  TwVersions siblings = tw_versions_select(job->arena, versions, kernel, NULL);
  bool is_named = kernel->condition ||
                  tw_versions_select(job->arena, job->versions, kernel, NULL).count > 1 ||
                  siblings.count > list_targets(job->arena, siblings, version->schedule).count;
  const char *text = tw_arena_printf(job->arena, "%s%s%s: %s", kernel->name, is_named ? ", " : "",
                                     is_named ? version->name : "", proof->summary);
  return tw_print_verdict(passed, &kernel->where, text, job->flags.json);
}

/* With no target chosen, a call that has an impl for any target is the device's. */
static bool check_touches(const TwJob *job, TwVersions versions, GError **error) {
  for (int i = 0; i < versions.count; i++) {
    TwTarget target = tw_target_find(versions.at[i].target);
    if (!tw_schedule_check_touches(versions.at[i].schedule, job->flags.target ? &target : NULL,
                                   error) ||
        (job->flags.target && !tw_schedule_check_queues(versions.at[i].schedule, &target, error)))
      return false;
  }
  return true;
}

bool tw_command_prove(const TwJob *job, GError **error) {
  TwVersions versions = job->versions;
  if (!tw_job_has_kernels(job, error) || !add_device_versions(job, &versions, error) ||
      !check_touches(job, versions, error))
    return false;
  json_object *root = tw_json_new(job->arena);
  tw_json_set(root, "passed", NULL);
  json_object *kernels = tw_json_add_array(root, "kernels");
  bool passed = true;
  for (int i = 0; i < versions.count; i++)
    if (!is_repeated(versions, i))
      passed &= prove(job, versions, &versions.at[i], tw_json_append_object(kernels));
  tw_json_set(root, "passed", json_object_new_boolean(passed));
  if (job->flags.json)
    tw_json_print(json_object_get(root));
  return passed;
}
