/* The driver of the installed header: a document, a schedule for each kernel, and options. */
#include "app/library/blame.h"
#include "app/library/handles.h"
#include "app/library/plugin.h"
#include "codegen/runner/generate.h"
#include "core/document/files.h"
#include "core/document/replay.h"

struct TwDriver {
  TwArena *arena; /* holds it, the strings of its options, and the modules that it has lent */
  TwRegistry *registry;
  TwRunOptions options;
  bool has_target; /* the caller's, which wins over a project's */
  TwDocument *document;
  GPtrArray *schedules; /* one for each kernel */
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
  g_clear_pointer(&driver->schedules, g_ptr_array_unref);
  g_clear_pointer(&driver->document, tw_document_unref);
  tw_registry_unref(driver->registry);
  tw_arena_unref(driver->arena);
}

static bool take_document(TwDriver *driver, const TwDocument *document, GError **error) {
  g_autoptr(GPtrArray) schedules =
      g_ptr_array_new_with_free_func((GDestroyNotify)tw_schedule_unref);
  for (int i = 0; i < document->program->kernels.count; i++) {
    TwSchedule *schedule =
        tw_document_build_schedule(document, document->program->kernels.at[i], NULL, error);
    if (!schedule)
      return false;
    g_ptr_array_add(schedules, schedule);
  }
  g_clear_pointer(&driver->schedules, g_ptr_array_unref);
  g_clear_pointer(&driver->document, tw_document_unref);
  driver->schedules = g_steal_pointer(&schedules);
  driver->document = tw_document_ref(document);
  if (!driver->has_target)
    driver->options.passes.target = document->target;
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
  return (driver->schedules && driver->schedules->len > 0) ||
         tw_fail(error, TW_ERROR_INPUT, NULL, _("no kernel is loaded"));
}

/* Where the driver keeps the schedule of `kernel`. */
static TwSchedule **find_schedule(TwDriver *driver, const char *kernel, GError **error) {
  if (!has_kernels(driver, error))
    return NULL;
  const TwProgram *program = driver->document->program;
  if (!kernel && program->kernels.count > 1) {
    tw_fail(error, TW_ERROR_INPUT, NULL, _("there are several kernels, so name one"));
    return NULL;
  }
  const TwKernel *wanted =
      kernel ? tw_program_find_kernel(program, kernel, error) : program->kernels.at[0];
  for (int i = 0; i < program->kernels.count; i++)
    if (program->kernels.at[i] == wanted)
      return (TwSchedule **)&driver->schedules->pdata[i];
  return NULL;
}

static bool replace_schedule(TwSchedule **slot, TwSchedule *schedule) {
  if (!schedule)
    return false;
  tw_schedule_unref(*slot);
  *slot = schedule;
  return true;
}

bool tw_driver_choose_schedule(TwDriver *driver, const char *kernel, const char *name,
                               GError **error) {
  TwSchedule **slot = find_schedule(driver, kernel, error);
  return slot &&
         replace_schedule(slot, tw_document_build_schedule(
                                    driver->document, tw_schedule_get_kernel(*slot), name, error));
}

bool tw_driver_apply_steps(TwDriver *driver, const char *kernel, const char *steps,
                           GError **error) {
  TwSchedule **slot = find_schedule(driver, kernel, error);
  return slot && replace_schedule(slot, tw_schedule_apply_text(*slot, steps, error));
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

static TwSchedules list_schedules(const TwDriver *driver) {
  return (TwSchedules){.at = (const TwSchedule **)driver->schedules->pdata,
                       .count = (int)driver->schedules->len};
}

const TwModule *tw_driver_run_passes(TwDriver *driver, const char *const *sequence,
                                     GError **error) {
  if (!has_kernels(driver, error))
    return NULL;
  TwPassConfig config = driver->options.passes;
  if (sequence) {
    config.only_added = true;
    config.added =
        (TwStrings){.at = (const char **)sequence, .count = (int)g_strv_length((GStrv)sequence)};
  }
  TwModule *module = tw_pipeline_lower_module(list_schedules(driver), &config, error);
  return module ? tw_arena_adopt(driver->arena, module, (GDestroyNotify)tw_module_unref) : NULL;
}

bool tw_driver_emit_c(TwDriver *driver, const char *header_name, char **source, char **header,
                      GError **error) {
  if (!has_kernels(driver, error))
    return false;
  g_autoptr(TwCode) code =
      tw_generate_all(list_schedules(driver), &driver->options.passes, header_name, error);
  if (code && source)
    *source = g_strdup(code->source);
  if (code && header)
    *header = g_strdup(code->header);
  return code != NULL;
}

bool tw_driver_check(TwDriver *driver, const char *kernel, GError **error) {
  TwSchedule **slot = find_schedule(driver, kernel, error);
  g_autoptr(TwCheck) check = slot ? tw_check(*slot, &driver->options, NULL, NULL, error) : NULL;
  return check && (check->passed || tw_fail(error, TW_ERROR_RUN, NULL, "%s", check->summary));
}

char *tw_driver_blame(TwDriver *driver, const char *kernel, GError **error) {
  TwSchedule **slot = find_schedule(driver, kernel, error);
  g_autoptr(TwBlame) blame = slot ? tw_blame(*slot, &driver->options, NULL, NULL, error) : NULL;
  return blame ? g_strdup(blame->summary) : NULL;
}

char *tw_describe_error(const GError *error) {
  return tw_error_format(error);
}
