#include "codegen/runner/run.h"
#include "app/cli/commands.h"
#include "app/cli/destinations.h"
#include "app/cli/output.h"
#include "codegen/runner/child.h"
#include "core/interpreter/interpreter.h"
#include "core/interpreter/npy.h"

#include <stdio.h>

enum { PREVIEW_ELEMENTS = 12 };

/* A path, or NULL, for each output of the kernel. */
static const char **find_paths(const TwJob *job, const TwKernel *kernel, GError **error) {
  const char **paths = tw_new_array(job->arena, const char *, kernel->outputs.count);
  TwStrings names = {0}, named = {0};
  for (int i = 0; i < kernel->outputs.count; i++)
    tw_append(job->arena, &names, kernel->outputs.at[i]->name);
  for (GStrv assignment = job->flags.outputs; *assignment; assignment++) {
    const char *name, *path;
    if (!tw_split_assignment(job->arena, "--out", *assignment, &name, &path, error))
      return NULL;
    int index = tw_find_name(_("output"), name, names, error);
    if (index < 0)
      return NULL;
    tw_append(job->arena, &named, path);
    paths[index] = path;
  }
  return tw_job_may_write(job, named, error) ? paths : NULL;
}

/* A scalar that a pass has fixed needs no value. */
static bool has_inputs(const TwJob *job, const TwSchedule *schedule, const TwArray **inputs,
                       GError **error) {
  g_autoptr(TwFunc) func = tw_lower_for_run(schedule, &job->options, NULL, error);
  for (int i = 0; func && i < func->kernel->inputs.count; i++) {
    TwParam param = func->kernel->inputs.at[i];
    const char *name = param.var ? param.var->name : param.tensor->name;
    if (!inputs[i] && (param.tensor || tw_func_find_var(func, name)))
      return tw_fail(error, TW_ERROR_INPUT, NULL, _("%s needs its input %s: add --in %s=%s."),
                     func->name, name, name, param.var ? "VALUE" : "FILE.npy");
  }
  return func != NULL;
}

static void print_output(const char *name, const TwArray *array, const char *path) {
  g_autofree char *type = tw_array_describe(array);
  if (path) {
    printf(_("%s: %s, saved as %s\n"), name, type, path);
    return;
  }
  printf("%s: %s =", name, type);
  for (int i = 0; i < MIN(array->count, PREVIEW_ELEMENTS); i++) {
    g_autofree char *value =
        tw_value_format(array->type, tw_value_load(array->type, array->data, i));
    printf(" %s", value);
  }
  puts(array->count > PREVIEW_ELEMENTS ? " ..." : "");
}

static void describe_output(json_object *entry, const char *name, const TwArray *array,
                            const char *path) {
  tw_json_set(entry, "name", tw_json_text(name));
  tw_json_set(entry, "type", tw_json_text(tw_type_name(array->type)));
  json_object *shape = tw_json_add_array(entry, "shape");
  for (int i = 0; i < array->rank; i++)
    json_object_array_add(shape, json_object_new_int64(array->shape[i]));
  tw_json_set(entry, "file", tw_json_text(path));
}

bool tw_command_run(const TwJob *job, GError **error) {
  const TwSchedule *schedule = tw_job_get_only_schedule(job, error);
  if (!schedule)
    return false;
  const TwKernel *kernel = tw_schedule_get_kernel(schedule);
  const char **paths = find_paths(job, kernel, error);
  const TwArray **inputs = paths ? tw_job_load_inputs(job, kernel, error) : NULL;
  TwBindings sizes;
  if (inputs && tw_kernel_infer_sizes(job->arena, tw_kernel_get_whole(kernel), inputs,
                                      job->given_sizes, &sizes, NULL))
    schedule = tw_job_find_running(job, kernel, sizes)->schedule;
  if (!inputs || !has_inputs(job, schedule, inputs, error))
    return false;
  g_autoptr(GPtrArray) outputs =
      tw_run(schedule, &job->options, inputs, job->given_sizes, NULL, error);
  if (!outputs)
    return false;

  json_object *root = tw_json_new(job->arena);
  tw_json_set(root, "kernel", tw_json_text(kernel->name));
  tw_json_set_venue(root, &job->options);
  json_object *entries = tw_json_add_array(root, "outputs");
  for (int i = 0; i < kernel->outputs.count; i++) {
    const char *name = kernel->outputs.at[i]->name;
    if (paths[i] && !tw_npy_save(outputs->pdata[i], paths[i], error))
      return false;
    describe_output(tw_json_append_object(entries), name, outputs->pdata[i], paths[i]);
    if (!job->flags.json)
      print_output(name, outputs->pdata[i], paths[i]);
  }
  if (job->flags.json)
    tw_json_print(json_object_get(root));
  return true;
}
