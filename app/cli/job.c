#include "app/cli/job.h"

#include "app/cli/output.h"
#include "app/library/plugin.h"
#include "core/advice/advice.h"
#include "core/document/files.h"
#include "core/document/replay.h"
#include "core/document/versions.h"
#include "core/interpreter/npy.h"
#include "core/ir/fixed.h"
#include "core/language/conditions.h"
#include "core/target/target-list.h"

void *tw_job_keep(const TwJob *job, void *value, GDestroyNotify destroy) {
  return value ? tw_arena_adopt(job->arena, value, destroy) : NULL;
}

static TwStrings to_list(GStrv words) {
  return (TwStrings){.at = (const char **)words, .count = (int)g_strv_length(words)};
}

static void add_name(TwArena *arena, TwStrings *names, const char *name) {
  if (!tw_strings_contain(*names, name))
    tw_append(arena, names, name);
}

static bool add_steps(TwJob *job, TwVersion *version, GError **error) {
  for (GStrv step = job->flags.steps; version->schedule && *step; step++) {
    TwLocation where = {"--step", *step, (int)(step - job->flags.steps) + 1, 1, 0};
    if (!g_utf8_validate(*step, -1, NULL))
      return tw_fail(error, TW_ERROR_INPUT, NULL, _("a step is not UTF-8 text."));
    version->schedule = tw_job_adopt(
        job, tw_schedule_apply_advised(version->schedule, *step, &where, error), tw_schedule_unref);
  }
  return version->schedule != NULL;
}

static bool add_kernel(TwJob *job, const TwKernel *kernel, GError **error) {
  TwStrings targets = tw_list_targets(job->arena, tw_run_options_get_host(&job->options),
                                      job->options.passes.target);
  TwVersions versions = {0};
  if (!tw_document_build_versions(job->arena, job->document, kernel, job->flags.schedule, targets,
                                  &versions, error))
    return false;
  /* A step is written for one nest, and would hardly fit those for other sizes. */
  if (*job->flags.steps)
    versions = tw_versions_select_defaults(job->arena, versions);
  for (int i = 0; i < versions.count; i++) {
    if (!add_steps(job, &versions.at[i], error))
      return false;
    tw_append(job->arena, &job->versions, versions.at[i]);
  }
  for (int i = 0; !job->flags.schedule && i < targets.count; i++) {
    const char *gap =
        tw_document_describe_gap(job->arena, job->document, kernel->name, targets.at[i]);
    tw_print_notes((TwStrings){.at = &gap, .count = gap != NULL});
  }
  tw_append(job->arena, &job->kernels, kernel);
  return true;
}

static bool add_kernels(TwJob *job, GError **error) {
  const TwProgram *program = job->document->program;
  if (job->flags.kernel) {
    const TwKernel *kernel = tw_program_find_kernel(program, job->flags.kernel, error);
    return kernel && add_kernel(job, kernel, error);
  }
  for (int i = 0; i < program->kernels.count; i++)
    if (!add_kernel(job, program->kernels.at[i], error))
      return false;
  return true;
}

const TwVersion *tw_job_find_running(const TwJob *job, const TwKernel *kernel, TwBindings sizes) {
  const char *target = tw_run_options_get_target(&job->options).name;
  return tw_versions_find_running(
      tw_versions_select(job->arena, job->versions, tw_kernel_get_whole(kernel), target), sizes);
}

/* Returns the names of all the sizes that there are. */
static TwStrings choose_size(TwJob *job, const char *name, int64_t value) {
  TwStrings known = {0};
  TwBindings kept = {0};
  for (int i = 0; i < job->sizes.count; i++)
    if (!g_str_equal(job->sizes.at[i].var->name, name))
      tw_append(job->arena, &kept, job->sizes.at[i]);
  for (int i = 0; i < job->kernels.count; i++) {
    TwVars sizes = job->kernels.at[i]->sizes;
    for (int j = 0; j < sizes.count; j++) {
      add_name(job->arena, &known, sizes.at[j]->name);
      if (g_str_equal(sizes.at[j]->name, name))
        tw_append(job->arena, &kept, (TwBinding){sizes.at[j], value});
    }
  }
  job->sizes = kept;
  return known;
}

static bool parse_size(TwJob *job, const char *assignment, GError **error) {
  const char *name, *text;
  TwValue value;
  if (!tw_split_assignment(job->arena, "--size", assignment, &name, &text, error))
    return false;
  if (!tw_value_parse(TW_INDEX, text, &value))
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("the size %s is a whole number from 0 to 2^48, not “%s”"), name, text);
  return tw_find_name(_("size"), name, choose_size(job, name, value.i), error) >= 0;
}

static bool choose_sizes(TwJob *job, GError **error) {
  g_autofree char *joined = g_strjoinv(",", job->flags.sizes);
  g_auto(GStrv) assignments = g_strsplit(joined, ",", -1);
  for (GStrv assignment = assignments; *assignment; assignment++)
    if (!parse_size(job, g_strstrip(*assignment), error))
      return false;
  job->given_sizes = job->sizes;
  for (int i = 0; i < job->document->sizes.count; i++)
    choose_size(job, job->document->sizes.at[i].name, job->document->sizes.at[i].value);
  for (int i = 0; i < job->given_sizes.count; i++)
    choose_size(job, job->given_sizes.at[i].var->name, job->given_sizes.at[i].value);
  return true;
}

static void override_sizes(TwJob *job, TwBindings sizes) {
  TwBindings others = {0};
  for (int i = 0; i < job->sizes.count; i++)
    if (!tw_bindings_find(sizes, job->sizes.at[i].var))
      tw_append(job->arena, &others, job->sizes.at[i]);
  for (int i = 0; i < sizes.count; i++)
    tw_append(job->arena, &others, sizes.at[i]);
  job->sizes = others;
}

static bool adds_passes(const TwJob *job, const TwSchedule *schedule) {
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++)
    if (tw_schedule_get_step(schedule, i)->kind->id == TW_STEP_PASS)
      return true;
  return *job->flags.passes != NULL;
}

/* A size that the default's passes fix has that value in every version of the function. */
static void take_fixed_sizes(TwJob *job, const TwKernel *kernel) {
  TwPassConfig config = job->options.passes;
  config.target = tw_run_options_get_target(&job->options).name;
  TwVersions versions = tw_versions_select(job->arena, job->versions, kernel, config.target);
  const TwSchedule *fallback = versions.at[versions.count - 1].schedule;
  if (versions.count == 1 || !adds_passes(job, fallback))
    return;
  g_autoptr(TwFunc) func = tw_pipeline_lower(fallback, &config, NULL);
  TwBindings sizes = {0};
  TwValue value;
  for (int i = 0; func && i < kernel->sizes.count; i++)
    if (tw_func_get_fixed(func, kernel->sizes.at[i], &value))
      tw_append(job->arena, &sizes, (TwBinding){kernel->sizes.at[i], value.i});
  override_sizes(job, sizes);
}

/* A version that was asked for by name has samples of its own, which a project's sizes yield to. */
static void choose_schedule(TwJob *job, const TwKernel *kernel) {
  take_fixed_sizes(job, kernel);
  const TwSchedule *schedule = tw_job_find_running(job, kernel, job->sizes)->schedule;
  tw_append(job->arena, &job->schedules, schedule);
  kernel = tw_schedule_get_kernel(schedule);
  if (!kernel->condition)
    return;
  TwBindings sizes = tw_kernel_complete_sizes(job->arena, kernel->whole, job->sizes);
  if (!tw_kernel_condition_holds(kernel, sizes))
    sizes = tw_kernel_complete_sizes(job->arena, kernel, job->given_sizes);
  override_sizes(job, sizes);
}

bool tw_job_load(TwJob *job, const char *path, GError **error) {
  const TwFlags *flags = &job->flags;
  TwRegistry *registry = tw_job_adopt(job, tw_registry_new(), tw_registry_unref);
  job->options = (TwRunOptions){.passes = {.opt_level = flags->opt_level,
                                           .target = flags->target,
                                           .registry = registry,
                                           .required = to_list(flags->required),
                                           .disabled = to_list(flags->disabled),
                                           .added = to_list(flags->passes)},
                                .compiler = flags->compiler,
                                .flags = flags->cflags,
                                .runner = flags->runner,
                                .threads = flags->threads,
                                .time_limit = flags->time_limit,
                                .memory_limit = flags->memory_limit};
  for (GStrv plugin = flags->plugins; *plugin; plugin++)
    if (!tw_plugin_load(registry, *plugin, error))
      return false;
  if (!path)
    return true;

  job->document = tw_job_adopt(job, tw_document_load(path, error), tw_document_unref);
  if (!job->document)
    return false;
  /* A project's compiler is a command, which the user has not agreed to run. */
  if (!flags->target)
    job->options.passes.target = tw_document_get_targets(job->document);
  if (!flags->threads)
    job->options.threads = job->document->threads;
  TwStrings known = tw_program_list_targets(job->arena, job->document->program);
  if (!tw_check_targets(job->options.passes.target, known, error) || !add_kernels(job, error) ||
      !choose_sizes(job, error))
    return false;
  for (int i = 0; i < job->kernels.count; i++)
    choose_schedule(job, job->kernels.at[i]);
  return true;
}

bool tw_job_has_kernels(const TwJob *job, GError **error) {
  return job->schedules.count > 0 ||
         tw_fail(error, TW_ERROR_INPUT, &(TwLocation){.file = job->flags.words[0]},
                 _("the file has no kernel."));
}

const TwSchedule *tw_job_get_only_schedule(const TwJob *job, GError **error) {
  if (!tw_job_has_kernels(job, error))
    return NULL;
  if (job->schedules.count == 1)
    return job->schedules.at[0];
  TwStrings names = {0};
  for (int i = 0; i < job->schedules.count; i++)
    tw_append(job->arena, &names, tw_schedule_get_kernel(job->schedules.at[i])->name);
  g_autofree char *list = tw_join_names(names, 12);
  tw_fail(error, TW_ERROR_INPUT, &(TwLocation){.file = job->flags.words[0]},
          _("which kernel? Choose one with --kernel: %s."), list);
  return NULL;
}

TwBindings tw_job_get_sizes(const TwJob *job, const TwKernel *kernel) {
  TwBindings sizes = {0};
  for (int i = 0; i < job->sizes.count; i++)
    for (int j = 0; j < kernel->sizes.count; j++)
      if (job->sizes.at[i].var == kernel->sizes.at[j])
        tw_append(job->arena, &sizes, job->sizes.at[i]);
  return sizes;
}

static TwArray *load_input(TwParam param, const char *text, GError **error) {
  TwValue value;
  if (param.tensor || g_str_has_suffix(text, ".npy"))
    return tw_npy_load(text, error);
  if (!tw_value_parse(param.var->type, text, &value)) {
    tw_fail(error, TW_ERROR_INPUT, NULL, _("%s has the type %s, which cannot hold “%s”"),
            param.var->name, tw_type_name(param.var->type), text);
    return NULL;
  }
  TwArray *array = tw_array_new(param.var->type, 0, NULL, error);
  if (array)
    tw_value_store(array->type, array->data, 0, value);
  return array;
}

const TwArray **tw_job_load_inputs(const TwJob *job, const TwKernel *kernel, GError **error) {
  const TwArray **inputs = tw_new_array(job->arena, const TwArray *, kernel->inputs.count + 1);
  TwStrings names = {0};
  for (int i = 0; i < kernel->inputs.count; i++) {
    TwParam param = kernel->inputs.at[i];
    tw_append(job->arena, &names, param.var ? param.var->name : param.tensor->name);
  }
  for (GStrv assignment = job->flags.inputs; *assignment; assignment++) {
    const char *name, *text;
    if (!tw_split_assignment(job->arena, "--in", *assignment, &name, &text, error))
      return NULL;
    for (int i = 0; i < kernel->sizes.count; i++)
      if (g_str_equal(kernel->sizes.at[i]->name, name)) {
        tw_fail(error, TW_ERROR_INPUT, NULL, _("%s is a size: write --size %s."), name,
                *assignment);
        return NULL;
      }
    int index = tw_find_name(_("input"), name, names, error);
    if (index < 0)
      return NULL;
    inputs[index] =
        tw_job_adopt(job, load_input(kernel->inputs.at[index], text, error), tw_array_free);
    if (!inputs[index])
      return NULL;
  }
  return inputs;
}

const TwModule *tw_job_lower(const TwJob *job, const char *stop_after, GError **error) {
  TwPassConfig config = job->options.passes;
  config.target = tw_run_options_get_target(&job->options).name;
  config.stop_after = stop_after;
  config.is_only_shown = true;
  return tw_job_adopt(job, tw_pipeline_lower_module(job->schedules, &config, error),
                      tw_module_unref);
}

const TwSchedule *tw_job_find_schedule(const TwJob *job, const TwKernel *kernel) {
  for (int i = 0; i < job->schedules.count; i++)
    if (tw_schedule_get_kernel(job->schedules.at[i]) == kernel)
      return job->schedules.at[i];
  return NULL;
}
