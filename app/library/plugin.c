/* Passes from outside: their registration, their context, and the files that they come in. */
#include "app/library/plugin.h"

#include "app/library/handles.h"
#include "core/base/path.h"

#include <gmodule.h>

static const TwFunc *run_callback(const TwFunc *func, const TwModule *module, TwContext *inner,
                                  GError **error) {
  const TwPassInfo *info = inner->pass->data;
  TwPassContext context = {inner, inner->arena, info->data, NULL};
  const TwFunction *result = info->run(tw_function_wrap(func), module, &context);
  if (!context.error)
    return tw_function_unwrap(result);
  g_propagate_error(error, context.error);
  return NULL;
}

static void free_info(void *data) {
  TwPassInfo *info = data;
  if (info->destroy)
    info->destroy(info->data);
  g_free(info);
}

bool tw_register_pass(TwRegistry *registry, const TwPassInfo *info, GError **error) {
  if (!info->run || (info->before && info->after))
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("a pass needs `run`, and at most one of `before` and `after`"));
  TwPass pass = {
      .name = info->name,
      .summary = info->summary,
      .run = run_callback,
      .data = g_memdup2(info, sizeof *info),
      .opt_level = info->opt_level,
      .before = info->before,
      .after = info->after,
      .usage = info->options,
  };
  return tw_registry_add(registry, &pass, free_info, error);
}

void *tw_pass_get_data(const TwPassContext *context) {
  return context->data;
}

const char *tw_pass_get_option(const TwPassContext *context, const char *name) {
  return tw_context_get_option(context->inner, name);
}

const char *tw_pass_get_target(const TwPassContext *context) {
  return tw_context_get_target(context->inner).name;
}

int tw_pass_get_opt_level(const TwPassContext *context) {
  return context->inner->config->opt_level;
}

const TwFunction *tw_pass_fail(TwPassContext *context, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  if (!context->error)
    tw_fail(&context->error, TW_ERROR_PASS, NULL, "%s", message);
  return NULL;
}

bool tw_plugin_load(TwRegistry *registry, const char *path, GError **error) {
  /* An absolute path keeps the loader from searching the system for a file of that name. */
  g_autofree char *absolute = tw_path_resolve(NULL, path);
  g_autoptr(GError) cause = NULL;
  GModule *module = g_module_open_full(absolute, G_MODULE_BIND_LOCAL, &cause);
  if (!module)
    return tw_fail(error, TW_ERROR_INPUT, NULL, _("cannot load the plugin %s: %s"), path,
                   cause->message);
  bool (*init)(TwRegistry *, GError **) = NULL;
  if (!g_module_symbol(module, "tw_plugin_init", (void **)&init)) {
    g_module_close(module);
    return tw_fail(error, TW_ERROR_INPUT, NULL, _("%s is not a plugin: it has no tw_plugin_init"),
                   path);
  }
  g_module_make_resident(module);
  return init(registry, &cause) ||
         tw_fail(error, TW_ERROR_INPUT, NULL, _("cannot load the plugin %s: %s"), path,
                 cause ? cause->message : _("its tw_plugin_init failed"));
}
