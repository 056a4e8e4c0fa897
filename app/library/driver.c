/* The driver of the installed header: a document, a schedule for each kernel, and options. */
#include "app/library/blame.h"
#include "app/library/handles.h"
#include "app/library/plugin.h"
#include "codegen/runner/check-versions.h"
#include "codegen/runner/generate.h"
#include "core/advice/advice.h"
#include "core/document/files.h"
#include "core/document/replay.h"
#include "core/target/target-list.h"

/* What the caller has asked of a kernel. The versions follow from it and from the target. */
typedef struct {
  const char *name; /* of a schedule, or NULL */
  TwStrings steps;
} KernelChoice;

struct TwDriver {
  TwArena *arena; /* holds it, the strings of its options, and the modules that it has lent */
  TwRegistry *registry;
  TwRunOptions options;
  bool has_target; /* the caller's, which wins over a project's */
  TwDocument *document;
  KernelChoice *choices; /* one for each kernel */
};

TwDriver *tw_driver_new(void) {
  TwArena *arena = tw_arena_new();
  TwDriver *driver = tw_new(arena, TwDriver);
  *driver = (TwDriver){arena, tw_registry_new(), .options = TW_RUN_OPTIONS_INIT};
  driver->options.passes.registry = driver->registry;
  return driver;
}

void tw_driver_free(TwDriver *driver) {
  if (!driver)
    return;
  g_clear_pointer(&driver->document, tw_document_unref);
  tw_registry_unref(driver->registry);
  tw_arena_unref(driver->arena);
}

/* Appends the versions of kernel number `index`. Added steps leave it each target's default. */
static bool build_kernel(TwArena *arena, const TwDriver *driver, int index, KernelChoice choice,
                         TwVersions *all, GError **error) {
  TwStrings targets = tw_list_targets(arena, tw_host_get_local(), driver->options.passes.target);
  TwVersions versions = {0};
  if (!tw_document_build_versions(arena, driver->document,
                                  driver->document->program->kernels.at[index], choice.name,
                                  targets, &versions, error))
    return false;
  if (choice.steps.count > 0)
    versions = tw_versions_select_defaults(arena, versions);
  for (TwVersion *version = versions.at; version < versions.at + versions.count; version++) {
    for (int i = 0; i < choice.steps.count; i++) {
      TwSchedule *next =
          tw_schedule_apply_text_advised(version->schedule, choice.steps.at[i], error);
      if (!next)
        return false;
      version->schedule = tw_arena_adopt(arena, next, (GDestroyNotify)tw_schedule_unref);
    }
    tw_append(arena, all, *version);
  }
  return true;
}

static bool build_all(TwArena *arena, const TwDriver *driver, TwVersions *versions,
                      GError **error) {
  for (int i = 0; i < driver->document->program->kernels.count; i++)
    if (!build_kernel(arena, driver, i, driver->choices[i], versions, error))
      return false;
  return true;
}

static bool take_document(TwDriver *driver, TwDocument *document, GError **error) {
  TwDriver next = *driver;
  next.document = document;
  next.choices = tw_new_array(driver->arena, KernelChoice, document->program->kernels.count + 1);
  if (!driver->has_target)
    next.options.passes.target = tw_document_get_targets(document);
  g_autoptr(TwArena) arena = tw_arena_new();
  if (!build_all(arena, &next, &(TwVersions){0}, error))
    return false;
  g_clear_pointer(&driver->document, tw_document_unref);
  *driver = next;
  tw_document_ref(document);
  return true;
}

bool tw_driver_load_file(TwDriver *driver, const char *path, GError **error) {
  g_autoptr(TwDocument) document = tw_document_load(path, error);
  return document && take_document(driver, document, error);
}

bool tw_driver_load_text(TwDriver *driver, const char *text, GError **error) {
  g_autoptr(TwDocument) document = tw_document_new(text, NULL);
  if (!document->source_error)
    return take_document(driver, document, error);
  g_propagate_error(error, g_error_copy(document->source_error));
  return false;
}

static bool has_kernels(const TwDriver *driver, GError **error) {
  return (driver->document && driver->document->program->kernels.count > 0) ||
         tw_fail(error, TW_ERROR_INPUT, NULL, _("no kernel is loaded"));
}

/* Its number, or -1. */
static int find_kernel(const TwDriver *driver, const char *kernel, GError **error) {
  if (!has_kernels(driver, error))
    return -1;
  const TwProgram *program = driver->document->program;
  if (!kernel && program->kernels.count > 1) {
    tw_fail(error, TW_ERROR_INPUT, NULL, _("there are several kernels, so name one"));
    return -1;
  }
  const TwKernel *wanted =
      kernel ? tw_program_find_kernel(program, kernel, error) : program->kernels.at[0];
  for (int i = 0; i < program->kernels.count; i++)
    if (program->kernels.at[i] == wanted)
      return i;
  return -1;
}

static bool try_choice(TwDriver *driver, int index, KernelChoice choice, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  if (!build_kernel(arena, driver, index, choice, &(TwVersions){0}, error))
    return false;
  driver->choices[index] = choice;
  return true;
}

bool tw_driver_choose_schedule(TwDriver *driver, const char *kernel, const char *name,
                               GError **error) {
  int index = find_kernel(driver, kernel, error);
  return index >= 0 &&
         try_choice(driver, index, (KernelChoice){.name = tw_arena_strdup(driver->arena, name)},
                    error);
}

bool tw_driver_apply_steps(TwDriver *driver, const char *kernel, const char *steps,
                           GError **error) {
  int index = find_kernel(driver, kernel, error);
  if (index < 0)
    return false;
  KernelChoice choice = driver->choices[index];
  tw_append(driver->arena, &choice.steps, tw_arena_strdup(driver->arena, steps));
  return try_choice(driver, index, choice, error);
}

TwRegistry *tw_driver_get_registry(TwDriver *driver) {
  return driver->registry;
}

bool tw_driver_load_plugin(TwDriver *driver, const char *path, GError **error) {
  return tw_plugin_load(driver->registry, path, error);
}

void tw_driver_set_target(TwDriver *driver, const char *target) {
  driver->options.passes.target = tw_arena_strdup(driver->arena, target);
  driver->has_target = true;
}

void tw_driver_set_opt_level(TwDriver *driver, int level) {
  driver->options.passes.opt_level = CLAMP(level, 0, TW_MAX_OPT_LEVEL);
}

void tw_driver_add_pass(TwDriver *driver, const char *pass) {
  tw_append(driver->arena, &driver->options.passes.added, tw_arena_strdup(driver->arena, pass));
}

void tw_driver_require_pass(TwDriver *driver, const char *name) {
  tw_append(driver->arena, &driver->options.passes.required, tw_arena_strdup(driver->arena, name));
}

void tw_driver_disable_pass(TwDriver *driver, const char *name) {
  tw_append(driver->arena, &driver->options.passes.disabled, tw_arena_strdup(driver->arena, name));
}

void tw_driver_set_hooks(TwDriver *driver, TwHookCallback before, TwHookCallback after,
                         void *data) {
  driver->options.passes.before_pass = before;
  driver->options.passes.after_pass = after;
  driver->options.passes.hook_data = data;
}

const TwModule *tw_driver_run_passes(TwDriver *driver, const char *const *sequence,
                                     GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwVersions versions = {0};
  if (!has_kernels(driver, error) || !build_all(arena, driver, &versions, error))
    return NULL;
  const char *target = tw_run_options_get_target(&driver->options).name;
  versions = tw_versions_select_defaults(arena, tw_versions_select(arena, versions, NULL, target));
  TwSchedules schedules = {0};
  for (int i = 0; i < versions.count; i++)
    tw_append(arena, &schedules, versions.at[i].schedule);
  TwPassConfig config = driver->options.passes;
  if (sequence) {
    config.only_added = true;
    config.added =
        (TwStrings){.at = (const char **)sequence, .count = (int)g_strv_length((GStrv)sequence)};
  }
  TwModule *module = tw_pipeline_lower_module(schedules, &config, error);
  return module ? tw_arena_adopt(driver->arena, module, (GDestroyNotify)tw_module_unref) : NULL;
}

bool tw_driver_emit_c(TwDriver *driver, const char *header_name, char **source, char **header,
                      GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwVersions versions = {0};
  if (!has_kernels(driver, error) || !build_all(arena, driver, &versions, error))
    return false;
  g_autoptr(TwCode) code = tw_generate_all(versions, &driver->options.passes, header_name, error);
  if (code && source)
    *source = g_strdup(code->source);
  if (code && header)
    *header = g_strdup(code->header);
  return code != NULL;
}

static bool list_parts(TwArena *arena, const TwDriver *driver, const char *kernel,
                       TwVersions *versions, TwCheckParts *parts, GError **error) {
  int index = find_kernel(driver, kernel, error);
  if (index < 0 || !build_kernel(arena, driver, index, driver->choices[index], versions, error) ||
      !tw_lower_versions(arena, *versions, &driver->options.passes, versions, error))
    return false;
  if (versions->count == 0)
    return tw_fail(error, TW_ERROR_PASS, NULL, _("a pass removed the function %s"),
                   driver->document->program->kernels.at[index]->name);
  *parts = tw_list_check_parts(arena, *versions, &driver->options, &(TwCheckRequest){0});
  return true;
}

bool tw_driver_check(TwDriver *driver, const char *kernel, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwVersions versions = {0};
  TwCheckParts parts = {0};
  bool passed = list_parts(arena, driver, kernel, &versions, &parts, error);
  for (int i = 0; passed && i < parts.count; i++) {
    g_autoptr(TwCheck) check = tw_check_part(versions, &parts.at[i], NULL, error);
    passed = check && (check->passed || tw_fail(error, TW_ERROR_RUN, NULL, "%s", check->summary));
  }
  return passed;
}

char *tw_driver_blame(TwDriver *driver, const char *kernel, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwVersions versions = {0};
  int index = find_kernel(driver, kernel, error);
  if (index < 0 || !build_kernel(arena, driver, index, driver->choices[index], &versions, error))
    return NULL;
  TwRunOptions options = driver->options;
  for (int i = 0;; i++) {
    options.passes.target = versions.at[i].target;
    g_autoptr(TwBlame) blame = tw_blame(versions.at[i].schedule, &options, NULL, NULL, error);
    if (!blame || versions.count == 1)
      return blame ? g_strdup(blame->summary) : NULL;
    if (blame->is_wrong || i == versions.count - 1)
      return g_strdup_printf("%s: %s", tw_version_describe(arena, &versions.at[i]), blame->summary);
  }
}

char *tw_describe_error(const GError *error) {
  return tw_error_format(error);
}
