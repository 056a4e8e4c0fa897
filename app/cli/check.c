#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/library/blame.h"
#include "codegen/runner/check-versions.h"
#include "codegen/runner/verify.h"

#include <stdio.h>

typedef struct {
  const TwJob *job;
  json_object *root;
  bool passed;
  TwStrings verified; /* intrinsics, by name */
} Report;

static json_object *describe_failure(const TwCheckFailure *failure) {
  json_object *object = json_object_new_object();
  tw_json_set(object, "sizes", tw_json_sizes(failure->sizes));
  tw_json_set(object, "element", tw_json_text(failure->element));
  tw_json_set(object, "actual", tw_json_text(failure->actual));
  tw_json_set(object, "expected", tw_json_text(failure->expected));
  tw_json_set(object, "intrinsic", tw_json_text(failure->intrinsic));
  tw_json_set(object, "suspects", tw_json_strings(failure->suspects));
  return object;
}

static json_object *add_check(const Report *report, const TwFunc *func, const TwCheck *check) {
  json_object *entry = tw_json_append_object(json_object_object_get(report->root, "kernels"));
  tw_json_set(entry, "kernel", tw_json_text(func->name));
  tw_json_set(entry, "passed", json_object_new_boolean(check->passed));
  tw_json_set(entry, "summary", tw_json_text(check->summary));
  json_object *sizes = tw_json_add_array(entry, "sizes");
  for (int i = 0; i < check->sizes.count; i++)
    json_object_array_add(sizes, tw_json_sizes(check->sizes.at[i]));
  sizes = tw_json_add_array(entry, "inconclusive_sizes");
  for (int i = 0; i < check->inconclusive.count; i++)
    json_object_array_add(sizes, tw_json_sizes(check->inconclusive.at[i]));
  tw_json_set(entry, "elements", json_object_new_int64(check->elements));
  tw_json_set(entry, "is_sampled", json_object_new_boolean(check->is_sampled));
  tw_json_set(entry, "intrinsics", tw_json_strings(check->intrinsics));
  tw_json_set(entry, "intrinsics_on_device", tw_json_strings(check->on_device));
  tw_json_set(entry, "intrinsics_within_kernel", tw_json_strings(check->within_kernel));
  tw_json_set(entry, "notes", tw_json_strings(check->notes));
  tw_json_set(entry, "failure", check->passed ? NULL : describe_failure(&check->failure));
  return entry;
}

static bool add_blame(const TwCheckPart *part, json_object *entry, GError **error) {
  g_autoptr(TwBlame) blame =
      tw_blame(part->version->schedule, &part->options, &part->request, NULL, error);
  if (!blame)
    return false;
  json_object *object = json_object_new_object();
  tw_json_set(entry, "blame", object);
  tw_json_set(object, "step", blame->step ? json_object_new_int(blame->step) : NULL);
  tw_json_set(object, "pass", tw_json_text(blame->pass));
  tw_json_set(object, "summary", tw_json_text(blame->summary));
  fprintf(stderr, "note: %s\n", blame->summary);
  return true;
}

static bool make_request(const TwJob *job, const TwKernel *kernel, TwCheckRequest *request,
                         GError **error) {
  *request = (TwCheckRequest){.sizes = tw_job_get_sizes(job, kernel),
                              .only_sizes = job->flags.only_sizes,
                              .tests_library = job->flags.all_intrinsics,
                              .seed = job->flags.seed};
  if (!*job->flags.inputs)
    return true;
  if (!tw_job_get_only_schedule(job, error))
    return false;
  request->inputs = tw_job_load_inputs(job, kernel, error);
  return request->inputs && tw_kernel_infer_sizes(job->arena, kernel, request->inputs,
                                                  job->given_sizes, &request->sizes, error);
}

static bool check_part(Report *report, TwVersions versions, const TwCheckPart *part,
                       GError **error) {
  const TwJob *job = report->job;
  const TwFunc *func = (part->version ? part->version : versions.at)->func;
  if (part->version)
    tw_print_notes(func->notes);
  const TwCheck *check =
      tw_job_adopt(job, tw_check_part(versions, part, NULL, error), tw_check_free);
  if (!check)
    return false;
  const TwLocation *where = &func->kernel->where;
  if (check->failure.intrinsic)
    where = &tw_program_find_intrinsic(job->document->program, check->failure.intrinsic, NULL)
                 ->description->where;
  const TwStrings tested[] = {check->intrinsics, check->within_kernel, check->failure.suspects};
  for (size_t i = 0; i < G_N_ELEMENTS(tested); i++)
    for (int j = 0; j < tested[i].count; j++)
      tw_append(job->arena, &report->verified, tested[i].at[j]);
  report->passed &= tw_print_verdict(check->passed, where, check->summary, job->flags.json);
  json_object *entry = add_check(report, func, check);
  if (!part->version)
    return true;
  tw_json_set_version(entry, part->version);
  return check->passed || !job->flags.blame || add_blame(part, entry, error);
}

static bool check_kernel(Report *report, TwVersions versions, GError **error) {
  const TwJob *job = report->job;
  TwCheckRequest request;
  if (!make_request(job, versions.at[versions.count - 1].func->kernel, &request, error))
    return false;
  TwCheckParts parts = tw_list_check_parts(job->arena, versions, &job->options, &request);
  for (int i = 0; i < parts.count; i++)
    if (!check_part(report, versions, &parts.at[i], error))
      return false;
  return true;
}

static const char *describe_verdict(const TwJob *job, const TwVerdict *verdict) {
  const char *name = verdict->intrinsic->description->name;
  g_autofree char *venue = tw_run_options_describe_venue(&job->options);
  if (verdict->failure)
    return verdict->failure;
  if (!verdict->impl)
    return tw_arena_printf(job->arena, _("%s has no C for this target."), name);
  if (verdict->suspects.count > 0)
    return tw_arena_printf(job->arena, _("%s cannot be tested until this is put right: %s."), name,
                           tw_join_all(job->arena, verdict->suspects));
  if (verdict->needs_kernel)
    return tw_arena_printf(job->arena,
                           _("%s can be tested only within a kernel, since no other intrinsics "
                             "here take its operands to and from the device."),
                           name);
  const char *text =
      tw_arena_printf(job->arena, _("%s for %s matches its description in %d calls, %s."), name,
                      verdict->impl->target, verdict->cases, venue);
  if (verdict->caveat)
    text = tw_arena_printf(job->arena, "%s %s", text, verdict->caveat);
  return verdict->helpers.count == 0
             ? text
             : tw_arena_printf(job->arena, _("%s It was tested through %s."), text,
                               tw_join_all(job->arena, verdict->helpers));
}

/* A file of intrinsics alone has nothing else to check. */
static bool check_intrinsics(Report *report, TwVersions lowered, GError **error) {
  const TwJob *job = report->job;
  const TwProgram *program = job->document->program;
  TwIntrinsicList intrinsics = {0};
  for (int i = 0; i < program->intrinsics.count; i++) {
    const TwIntrinsic *intrinsic = program->intrinsics.at[i];
    if ((job->flags.all_intrinsics || (program->kernels.count == 0 && !intrinsic->is_builtin)) &&
        !tw_strings_contain(report->verified, intrinsic->description->name))
      tw_append(job->arena, &intrinsics, intrinsic);
  }
  TwVerifyRequest request = {intrinsics, .program = program};
  for (int i = 0; i < lowered.count; i++)
    tw_append(job->arena, &request.callers, lowered.at[i].func);
  TwVerdicts verdicts;
  if ((intrinsics.count == 0 && !tw_job_has_kernels(job, error)) ||
      !tw_verify_intrinsics(job->arena, request, &job->options, NULL, &verdicts, error))
    return false;
  json_object *entries = tw_json_add_array(report->root, "intrinsics");
  TwStrings told = {0};
  for (const TwVerdict *verdict = verdicts.at; verdict < verdicts.at + verdicts.count; verdict++) {
    const char *summary = describe_verdict(job, verdict);
    json_object *entry = tw_json_append_object(entries);
    tw_json_set(entry, "intrinsic", tw_json_text(verdict->intrinsic->description->name));
    tw_json_set(entry, "passed", json_object_new_boolean(!verdict->failure));
    tw_json_set(entry, "summary", tw_json_text(summary));
    tw_json_set(entry, "impl", tw_json_text(verdict->impl ? verdict->impl->target : NULL));
    tw_json_set(entry, "calls", json_object_new_int(verdict->cases));
    tw_json_set(entry, "through", tw_json_strings(verdict->helpers));
    tw_json_set(entry, "suspects", tw_json_strings(verdict->suspects));
    if (verdict->failure && tw_strings_contain(told, summary))
      continue;
    tw_append(job->arena, &told, summary);
    report->passed &= tw_print_verdict(!verdict->failure, &verdict->intrinsic->description->where,
                                       summary, job->flags.json);
  }
  return true;
}

bool tw_command_check(const TwJob *job, GError **error) {
  TwVersions lowered;
  if (!tw_lower_versions(job->arena, job->versions, &job->options.passes, &lowered, error))
    return false;
  Report report = {job, tw_json_new(job->arena), .passed = true};
  tw_json_set(report.root, "passed", NULL);
  tw_json_set_venue(report.root, &job->options);
  tw_json_add_array(report.root, "kernels");
  for (int i = 0; i < job->kernels.count; i++) {
    TwVersions versions = tw_versions_select(job->arena, lowered, job->kernels.at[i], NULL);
    if (versions.count > 0 && !check_kernel(&report, versions, error))
      return false;
  }
  if (!check_intrinsics(&report, lowered, error))
    return false;
  tw_json_set(report.root, "passed", json_object_new_boolean(report.passed));
  if (job->flags.json)
    tw_json_print(json_object_get(report.root));
  return report.passed;
}
