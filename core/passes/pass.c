#include "core/passes/pass.h"

TwTarget tw_context_get_target(const TwContext *context) {
  return tw_host_find_target(tw_host_get_local(), context->config->target);
}

const char *tw_context_get_option(const TwContext *context, const char *name) {
  TwPassOptions options = context->pass->options;
  for (int i = options.count - 1; i >= 0; i--)
    if (g_str_equal(options.at[i].name, name))
      return options.at[i].value;
  return NULL;
}

bool tw_context_get_int_option(const TwContext *context, const char *name, int64_t lowest,
                               int64_t highest, int64_t *value, GError **error) {
  const char *text = tw_context_get_option(context, name);
  return !text || g_ascii_string_to_signed(text, 10, lowest, highest, value, NULL) ||
         tw_fail(error, TW_ERROR_INPUT, NULL,
                 _("%s must be a whole number from %lld to %lld, not “%s”"), name,
                 (long long)lowest, (long long)highest, text);
}
