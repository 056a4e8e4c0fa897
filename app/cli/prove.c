#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "core/language/conditions.h"
#include "core/proof/proof.h"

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
}

static TwBindings choose_sizes(const TwJob *job, const TwKernel *kernel) {
  TwBindings sizes = tw_job_get_sizes(job, kernel);
  return tw_kernel_condition_holds(kernel, tw_kernel_complete_sizes(job->arena, kernel, sizes))
             ? sizes
             : (TwBindings){0};
}

/* A proof holds for any target, so a schedule that serves several is proved once. */
static bool is_repeated(TwVersions versions, int index) {
  for (int i = 0; i < index; i++)
    if (versions.at[i].schedule == versions.at[index].schedule)
      return true;
  return false;
}

static bool prove(const TwJob *job, const TwVersion *version, json_object *entry) {
  const TwKernel *kernel = tw_schedule_get_kernel(version->schedule);
  g_autoptr(TwProof) proof =
      tw_prove(tw_schedule_get_nest(version->schedule), choose_sizes(job, kernel), NULL, NULL);
  bool passed = proof->outcome == TW_PROOF_ALL_SIZES ||
                (proof->outcome == TW_PROOF_SOME_SIZES && !job->flags.all_sizes);
  tw_json_set(entry, "kernel", tw_json_text(kernel->name));
  tw_json_set(entry, "passed", json_object_new_boolean(passed));
  describe_proof(entry, proof);
  tw_json_set_version(entry, version);
  bool is_named =
      kernel->condition || tw_versions_select(job->arena, job->versions, kernel, NULL).count > 1;
  const char *text = tw_arena_printf(job->arena, "%s%s%s: %s", kernel->name, is_named ? ", " : "",
                                     is_named ? version->name : "", proof->summary);
  return tw_print_verdict(passed, &kernel->where, text, job->flags.json);
}

bool tw_command_prove(const TwJob *job, GError **error) {
  if (!tw_job_has_kernels(job, error))
    return false;
  json_object *root = tw_json_new(job->arena);
  tw_json_set(root, "passed", NULL);
  json_object *kernels = tw_json_add_array(root, "kernels");
  bool passed = true;
  for (int i = 0; i < job->versions.count; i++)
    if (!is_repeated(job->versions, i))
      passed &= prove(job, &job->versions.at[i], tw_json_append_object(kernels));
  tw_json_set(root, "passed", json_object_new_boolean(passed));
  if (job->flags.json)
    tw_json_print(json_object_get(root));
  return passed;
}
